"""The report of an evaluation. Its exhibits are made from the content of `metrics.json`."""

from collections.abc import Iterator, Mapping
from typing import Any

from narsim.evaluation.evaluate import Evaluation
from narsim.report import figures
from narsim.report.browser import browser_data
from narsim.report.exhibits import ACCURACY, INTERVAL, Exhibit, accuracy_cells
from narsim.report.folder import ReportFolder
from narsim.report.page import render_page
from narsim.report.tables import Table

METRICS = "metrics.json"
Metrics = Mapping[str, Any]
_BREAKDOWNS = {
    "class": ("Accuracy by class", "The groups of the file's class column."),
    "annotation": ("Accuracy by agreement", "Whether the annotators all chose the same candidate."),
    "aspect": ("Accuracy by aspect", "Triples on which most annotators marked it. The groups overlap."),
    "training": ("Accuracy by overlap", "Only the unseen triples are a fair test."),
}


def report_evaluation(evaluation: Evaluation, folder: ReportFolder) -> str:
    """Writes the folder, and gives the main tables for the terminal."""
    scored, metrics, (main, *others) = evaluation.scored, evaluation.metrics, evaluation.systems
    parts = (_systems, _confidence, _breakdowns, _tests, _weights)
    exhibits = [exhibit for part in parts for exhibit in part(metrics)]
    rows = list(zip(scored.triples, evaluation.answers, strict=True))
    browser = browser_data(
        rows, evaluation.explanations, evaluation.breakdowns, others, evaluation.checkpoint
    )
    size = f"{len(rows):,} labelled triples"
    page = render_page(f"{main.name} on {scored.name}", size, evaluation.notes, exhibits, metrics, browser)
    folder.write(metrics, page, exhibits)
    tables = [exhibit.table.text() for exhibit in exhibits if exhibit.key in ("systems", "by_class")]
    return "\n\n".join([f"{scored.name}: {size}", *tables])


def _systems(metrics: Metrics) -> Iterator[Exhibit]:
    systems = metrics["systems"]
    columns = [("System", "text"), *ACCURACY, ("AUC", "number"), ("Calibration error", "number")]
    rows = [[name, *accuracy_cells(s), s["auc"], s["calibration_error"]] for name, s in systems.items()]
    caption = "AUC needs a score for each triple, and calibration a probability."
    if any(system["role"] == "variant" for system in systems.values()):
        caption += " A “without” row takes a feature out of the score; “embeddings” is the vectors' cosine."
    yield Exhibit("systems", "Systems", caption, Table(columns, rows), figures.intervals(systems))


def _confidence(metrics: Metrics) -> Iterator[Exhibit]:
    main = metrics["systems"][metrics["system"]]
    if bins := main["calibration"]:
        columns = [("Confidence", "text"), ("Triples", "count"), ("Mean confidence", "share"), *ACCURACY]
        rows = [
            ["{:.0%} to {:.0%}".format(*one["range"]), one["n"], one["confidence"], *accuracy_cells(one)]
            for one in bins
        ]
        means = [one["confidence"] for one in bins]
        figure = figures.curve(means, bins, "Confidence", ("calibrated", means))
        caption = "A calibrated system is right as often as it says it is."
        yield Exhibit("calibration", "Calibration", caption, Table(columns, rows), figure)
    if points := main["coverage"]:
        columns = [("Share kept", "share"), ("Triples", "count"), *ACCURACY]
        rows = [[point["share"], point["n"], *accuracy_cells(point)] for point in points]
        figure = figures.curve([point["share"] for point in points], points, "Share kept, surest first")
        caption = "What you would get by answering only the triples of which the system is surest."
        yield Exhibit("confidence", "Accuracy by confidence", caption, Table(columns, rows), figure)


def _breakdowns(metrics: Metrics) -> Iterator[Exhibit]:
    main, *others = metrics["systems"]
    others = [name for name in others if name != "chance"]
    for key, subsets in metrics["breakdowns"].items():
        columns = [("Group", "text"), ("Triples", "count"), (main, "share"), INTERVAL]
        rows = [
            [subset, of[main]["n"], *accuracy_cells(of[main]), *(of[name]["accuracy"] for name in others)]
            for subset, of in subsets.items()
        ]
        table = Table(columns + [(name, "share") for name in others], rows)
        yield Exhibit(f"by_{key}", *_BREAKDOWNS[key], table)


def _tests(metrics: Metrics) -> Iterator[Exhibit]:
    if tests := metrics["tests"]:
        columns = [("System", "text"), ("Against", "text"), ("Points", "points"), ("Wins", "count")]
        columns += [("Losses", "count"), ("p", "p"), ("Corrected p", "p")]
        keys = ("system", "against", "difference", "wins", "losses", "p", "p_holm")
        caption = (
            "McNemar's exact test on the triples that just one of the two gets right, with Holm's correction "
            "for the number of tests. A corrected p above 0.05 leaves the difference unproven."
        )
        table = Table(columns, [[test[key] for key in keys] for test in tests])
        yield Exhibit("tests", "Paired tests", caption, table)


def _weights(metrics: Metrics) -> Iterator[Exhibit]:
    caption = "The log-odds that a typical difference between the two candidates adds."
    for key, title in {"weights": "Learned weights", "vote_weights": "Weights with votes"}.items():
        if weights := metrics[key]:
            table = Table([("Feature", "text"), ("Weight", "number")], list(weights.items()))
            yield Exhibit(key, title, caption, table, figures.bars(weights, "Weight"))

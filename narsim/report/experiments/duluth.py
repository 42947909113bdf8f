"""The Duluth experiments, beside the paper's Tables 1 to 3."""

from narsim.evaluation.experiments.duluth import PUBLISHED_EPOCHS, PUBLISHED_LADDER, DuluthResults
from narsim.metrics import Summary
from narsim.report import figures
from narsim.report.exhibits import ACCURACY, Exhibit, accuracy_cells
from narsim.report.experiments.epsilon import epsilon_sweep
from narsim.report.tables import Table

_PUBLISHED = ("Published (test)", "published")
_SOURCE = "Published: fitted on dev (200 triples), scored on test (400 triples)."
_SCALE = "on the paper's scale of weighted cosines. The paper uses 0.01 and reports no sweep"


def exhibits(results: DuluthResults, this_run: str) -> list[Exhibit]:
    return [
        *(_ladder(epochs, rungs, this_run) for epochs, rungs in results.ladders.items()),
        _epochs(results.by_epochs, this_run),
        epsilon_sweep("duluth", results.by_epsilon, _SCALE, this_run),
    ]


def _ladder(epochs: int, rungs: dict[str, Summary], this_run: str) -> Exhibit:
    published = PUBLISHED_LADDER[epochs]
    rows = [[name, *accuracy_cells(rungs[name]), p] for name, p in zip(rungs, published, strict=True)]
    return Exhibit(
        f"duluth_ladder_{epochs}",
        f"Duluth: ablation at {epochs} epochs",
        f"{this_run} {_SOURCE}",
        Table([("System", "text"), *ACCURACY, _PUBLISHED], rows),
        figures.intervals(rungs, published),
    )


def _epochs(points: dict[int, Summary], this_run: str) -> Exhibit:
    rows = [
        [epochs, round(point["accuracy"] * point["n"]), *accuracy_cells(point), PUBLISHED_EPOCHS[epochs]]
        for epochs, point in points.items()
    ]
    return Exhibit(
        "duluth_epochs",
        "Duluth: accuracy by epochs",
        f"The full system. {this_run} {_SOURCE}",
        Table([("Epochs", "count"), ("Correct", "count"), *ACCURACY, _PUBLISHED], rows),
        figures.curve([*points], [*points.values()], "Epochs", ("published", [*PUBLISHED_EPOCHS.values()])),
    )

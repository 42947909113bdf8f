"""narsim's own experiments."""

from narsim.evaluation.experiments.ours import OurResults, Routing
from narsim.metrics import Summary
from narsim.report import figures
from narsim.report.exhibits import ACCURACY, Exhibit, accuracy_cells
from narsim.report.experiments.epsilon import epsilon_sweep
from narsim.report.tables import Table


def exhibits(results: OurResults, this_run: str) -> list[Exhibit]:
    sweep = epsilon_sweep("ours", results.by_epsilon, "in log-odds", this_run)
    return [_leave_one_out(results.by_features, this_run), sweep]


def routing(results: Routing, this_run: str) -> Exhibit:
    points = list(results.by_threshold.values())
    rows = [[below, point["sent"], *accuracy_cells(point)] for below, point in results.by_threshold.items()]
    return Exhibit(
        "ours_routing",
        "Ours: accuracy by share sent to the judge",
        f"The least confident triples go to {results.model}, whose verdict stands. {this_run}",
        Table([("cascade.below", "text"), ("Sent to the judge", "share"), *ACCURACY], rows),
        figures.curve([point["sent"] for point in points], points, "Share sent to the judge"),
    )


def _leave_one_out(points: dict[str, Summary], this_run: str) -> Exhibit:
    rows = [[name, *accuracy_cells(p), p["auc"], p["p_holm"], p["cv_auc"]] for name, p in points.items()]
    columns = [("Ranker", "text"), *ACCURACY, ("AUC", "number"), ("Corrected p", "p"), ("CV AUC", "number")]
    return Exhibit(
        "ours_features",
        "Ours: leave one feature out",
        "Each row is fitted afresh; p compares it with the first, and CV is cross-validated on the training "
        f"triples. {this_run}",
        Table(columns, rows),
        figures.intervals(points),
    )

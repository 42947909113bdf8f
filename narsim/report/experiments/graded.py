"""The graded judge."""

from narsim.evaluation.experiments.graded import GradedResults
from narsim.report import figures
from narsim.report.exhibits import ACCURACY, Exhibit, accuracy_cells
from narsim.report.tables import Table

_COLUMNS = [("Calls a triple", "setting"), *ACCURACY, ("AUC", "number"), ("Calibration error", "number")]


def exhibits(results: GradedResults, this_run: str) -> list[Exhibit]:
    systems, routes = results.by_system, results.by_threshold
    cells = {
        name: [round(one["calls"], 2), *accuracy_cells(one), one["auc"], one["calibration_error"]]
        for name, one in (systems | routes).items()
    }
    by_system = Table([("System", "text"), *_COLUMNS], [[name, *cells[name]] for name in systems])
    by_threshold = Table(
        [("cascade.below", "text"), ("Sent to the judge", "share"), *_COLUMNS],
        [[name, one["sent"], *cells[name]] for name, one in routes.items()],
    )
    points = list(routes.values())
    return [
        Exhibit(
            "graded_systems",
            "Graded judge: alone and fused",
            f"The judge is {results.model}. {this_run}",
            by_system,
            figures.intervals(systems),
        ),
        Exhibit(
            "graded_routing",
            "Graded judge: accuracy by share sent to it",
            f"The least confident triples go to {results.model}, whose grades are fused. {this_run}",
            by_threshold,
            figures.curve([point["sent"] for point in points], points, "Share sent to the judge"),
        ),
    ]

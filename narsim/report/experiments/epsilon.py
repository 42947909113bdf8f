"""A sweep over the tie-break's epsilon."""

from collections.abc import Mapping

from narsim.metrics import Summary
from narsim.report import figures
from narsim.report.exhibits import ACCURACY, Exhibit, accuracy_cells
from narsim.report.tables import Table


def epsilon_sweep(experiment: str, points: Mapping[float, Summary], scale: str, this_run: str) -> Exhibit:
    rows = [[epsilon, point["sent"], *accuracy_cells(point)] for epsilon, point in points.items()]
    return Exhibit(
        f"{experiment}_epsilon",
        f"{experiment.title()}: the tie-break's epsilon",
        f"The cross-encoder decides gaps of at most epsilon, {scale}. {this_run}",
        Table([("Epsilon", "setting"), ("Sent to the cross-encoder", "share"), *ACCURACY], rows),
        figures.intervals({f"ε = {epsilon:g}": point for epsilon, point in points.items()}),
    )

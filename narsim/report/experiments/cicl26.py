"""The CICL26 experiments, beside the paper's figures."""

import numpy as np

from narsim.evaluation.experiments.cicl26 import (
    PUBLISHED_ACCURACY,
    PUBLISHED_NAIVE,
    CascadeResults,
    Judged,
    PositionBias,
)
from narsim.report import figures
from narsim.report.exhibits import ACCURACY, INTERVAL, Exhibit, accuracy_cells
from narsim.report.tables import Table

_AS_A_CHART = "The paper gives this only as a chart, for gpt-4.1-mini."


def exhibits(results: CascadeResults) -> list[Exhibit]:
    return [_accuracy(results), _consistency(results), _by_margin(results)]


def position_bias(results: PositionBias) -> Exhibit:
    points = results.shares
    rows = [[name, *accuracy_cells(point), PUBLISHED_NAIVE.get(name)] for name, point in points.items()]
    return Exhibit(
        "cicl26_position_bias",
        "CICL26: position bias",
        f"One call in each order, with the naive prompt. {_this_run(results.judged)} "
        "Published: gpt-3.5-turbo on dev (200 triples).",
        Table([("Measure", "text"), ("Share", "share"), INTERVAL, ("Published (dev)", "published")], rows),
        figures.bars({name: point["accuracy"] for name, point in points.items()}, "Share of triples", True),
    )


def _accuracy(results: CascadeResults) -> Exhibit:
    points = results.by_rule
    rows = [[name, *accuracy_cells(point), PUBLISHED_ACCURACY.get(name)] for name, point in points.items()]
    return Exhibit(
        "cicl26_accuracy",
        "CICL26: accuracy",
        f"{_this_run(results.judged)} Published: gpt-4.1-mini on test (400 triples).",
        Table([("System", "text"), *ACCURACY, ("Published (test)", "published")], rows),
        figures.intervals(points),
    )


def _consistency(results: CascadeResults) -> Exhibit:
    counts = {name: list(row.values()) for name, row in results.majorities.items()}
    columns = [("Forward majority", "text"), *((f"Swapped: {name}", "count") for name in counts)]
    axes = "Forward majority", "Swapped majority, mapped back"
    return Exhibit(
        "cicl26_consistency",
        "CICL26: forward against swapped",
        f"The two majorities differ on {results.inconsistent:.1%} of triples. "
        f"{_this_run(results.judged)} {_AS_A_CHART}",
        Table(columns, [[name, *row] for name, row in counts.items()]),
        figures.matrix(np.array(list(counts.values())), list(counts), *axes),
    )


def _by_margin(results: CascadeResults) -> Exhibit:
    points = results.inconsistent_by_margin
    columns = [("Forward votes", "text"), ("Triples", "count"), ("Inconsistent", "share"), INTERVAL]
    return Exhibit(
        "cicl26_margin",
        "CICL26: inconsistency by vote margin",
        f"How often swapping the candidates changes the majority. {_this_run(results.judged)} {_AS_A_CHART}",
        Table(columns, [[name, point["n"], *accuracy_cells(point)] for name, point in points.items()]),
        figures.bars({name: point["accuracy"] for name, point in points.items()}, "Inconsistent", True),
    )


def _this_run(judged: Judged) -> str:
    return f"This run: {judged.model} on {judged.scored}."

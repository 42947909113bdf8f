"""narsim's own experiments, on the default design."""

from collections.abc import Sequence

import numpy as np

from narsim.evaluation import figures
from narsim.evaluation.exhibits import ACCURACY, Exhibit, accuracy_cells
from narsim.evaluation.experiments.bench import Bench, epsilon_sweep
from narsim.evaluation.scoring import accuracy, measure
from narsim.evaluation.significance import paired_tests
from narsim.evaluation.systems import System
from narsim.evaluation.tables import Table
from narsim.judge.polls import Judgement
from narsim.metrics import ROUTING_THRESHOLDS
from narsim.training.design import Design

_EPSILONS = (0, 0.01, 0.05, 0.1, 0.2, 0.5, 1)


def run(bench: Bench, design: Design) -> list[Exhibit]:
    return [
        _leave_one_out(bench, design),
        epsilon_sweep(
            "ours_epsilon", "Ours: the tie-break's epsilon", "in log-odds", bench, design, _EPSILONS
        ),
    ]


def routing(bench: Bench, design: Design, judgements: Sequence[Judgement | None], model: str) -> Exhibit:
    """What each `cascade.below` would give, from one judgement of every triple."""
    verdicts, labels = bench.verdicts(design), bench.split.labels
    confidence = np.array([verdict.confidence for verdict in verdicts])
    ranked = np.array([verdict.text_a_is_closer for verdict in verdicts])
    judged = np.array([(one or own).text_a_is_closer for one, own in zip(judgements, verdicts, strict=True)])
    routes = {f"{below:g}": confidence < below for below in (0.5, *ROUTING_THRESHOLDS, 0.9)}
    routes["unset"] = np.ones(len(labels), dtype=bool)
    shares = [float(sent.mean()) for sent in routes.values()]
    points = [accuracy(np.where(sent, judged, ranked) == labels) for sent in routes.values()]
    rows = [[name, share, *accuracy_cells(p)] for name, share, p in zip(routes, shares, points, strict=True)]
    return Exhibit(
        "ours_routing",
        "Ours: accuracy by share sent to the judge",
        f"The least confident triples go to {model}, whose verdict stands. {bench.caption}",
        Table([("cascade.below", "text"), ("Sent to the judge", "share"), *ACCURACY], rows),
        figures.curve(shares, points, "Share sent to the judge"),
    )


def _leave_one_out(bench: Bench, design: Design) -> Exhibit:
    designs = {"all features": design}
    designs |= {
        f"without {name}": design.without(name) for name in design.features if len(design.features) > 1
    }
    systems = [
        System.of_verdicts(name, bench.verdicts(one), "system" if one is design else "variant")
        for name, one in designs.items()
    ]
    points = {system.name: measure(system, bench.split.labels) for system in systems}
    p_values = {test["against"]: test["p_holm"] for test in paired_tests(systems, bench.split.labels)}
    rows = [
        [name, *accuracy_cells(point), point["auc"], p_values.get(name), cv.get("auc")]
        for name, point in points.items()
        for cv in [bench.fit(designs[name]).metrics.get("cv", {})]
    ]
    columns = [("Ranker", "text"), *ACCURACY, ("AUC", "number"), ("Corrected p", "p"), ("CV AUC", "number")]
    caption = (
        "Each row is fitted afresh; p compares it with the first, and CV is cross-validated on the training "
        f"triples. {bench.caption}"
    )
    table = Table(columns, rows)
    return Exhibit("ours_features", "Ours: leave one feature out", caption, table, figures.intervals(points))

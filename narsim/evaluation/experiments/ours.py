"""narsim's own experiments, on the default design."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from narsim.evaluation.comparison import paired_tests
from narsim.evaluation.scorer import DesignScorer
from narsim.evaluation.systems import System
from narsim.judge.judgement import Judgement
from narsim.metrics import ROUTING_THRESHOLDS, Summary, share_of
from narsim.training.design import Design

_EPSILONS = (0, 0.01, 0.05, 0.1, 0.2, 0.5, 1)


@dataclass(frozen=True)
class OurResults:
    by_features: dict[str, Summary]  # with `p_holm` against all features, and `cv_auc`
    by_epsilon: dict[float, Summary]


@dataclass(frozen=True)
class Routing:
    model: str
    by_threshold: dict[str, Summary]  # with `sent`, the share of triples that the judge sees


def run_ours(scorer: DesignScorer, design: Design) -> OurResults:
    return OurResults(_leave_one_out(scorer, design), scorer.by_epsilon(design, _EPSILONS))


def run_routing(
    scorer: DesignScorer, design: Design, judgements: Sequence[Judgement | None], model: str
) -> Routing:
    """What each `cascade.below` would give, from one judgement of every triple."""
    verdicts, labels = scorer.verdicts(design), scorer.scored.labels
    confidence = np.array([verdict.confidence for verdict in verdicts])
    ranked = np.array([verdict.text_a_is_closer for verdict in verdicts])
    judged = np.array([(one or own).text_a_is_closer for one, own in zip(judgements, verdicts, strict=True)])
    routes = {f"{below:g}": confidence < below for below in (0.5, *ROUTING_THRESHOLDS, 0.9)}
    routes["unset"] = np.ones(len(labels), dtype=bool)
    by_threshold = {
        below: share_of(np.where(sent, judged, ranked) == labels) | {"sent": float(sent.mean())}
        for below, sent in routes.items()
    }
    return Routing(model, by_threshold)


def _leave_one_out(scorer: DesignScorer, design: Design) -> dict[str, Summary]:
    designs, labels = {"all features": design}, scorer.scored.labels
    if len(names := design.entries()) > 1:
        designs |= {f"without {name}": design.without(name) for name in names}
    systems = [
        System.of_verdicts(name, scorer.verdicts(one), "system" if one is design else "variant")
        for name, one in designs.items()
    ]
    p_values = {test["against"]: test["p_holm"] for test in paired_tests(systems, labels)}
    cv = {name: scorer.fit(one).metrics.get("cv", {}) for name, one in designs.items()}
    return {
        one.name: one.summary(labels) | {"p_holm": p_values.get(one.name), "cv_auc": cv[one.name].get("auc")}
        for one in systems
    }

"""The graded judge: alone, fused with the ranker, and asked about the less sure triples only."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from narsim.evaluation.scorer import DesignScorer
from narsim.evaluation.systems import System
from narsim.judge.judge import Judge
from narsim.metrics import ROUTING_THRESHOLDS, Summary
from narsim.model.decision import Verdict
from narsim.training.design import Design


@dataclass(frozen=True)
class GradedResults:
    model: str
    by_system: dict[str, Summary]  # each with `calls`, a triple
    by_threshold: dict[str, Summary]  # with `calls`, and `sent`, the share of triples that the judge sees


def run_graded(scorer: DesignScorer, design: Design, both: Judge, single: Judge) -> GradedResults:
    """The vote weights are fitted with `both` orders. The `single` order's answers are among those."""
    checkpoint, labels = scorer.fit(design, both).checkpoint(), scorer.scored.labels
    assert checkpoint.fusion
    weights, checkpoint = checkpoint.fusion.ranker, checkpoint.with_tiebreak(False, None)

    def summary(verdicts: Sequence[Verdict], calls: float) -> Summary:
        return System.of_verdicts("", verdicts).summary(labels) | {"calls": calls}

    ranked, fused = scorer.decide(checkpoint), scorer.decide(checkpoint, both, weights)
    by_system = {
        "ranker alone": summary(ranked, 0),
        "judge alone, one order": summary(scorer.decide(checkpoint, single), 1),
        "judge alone": summary(scorer.decide(checkpoint, both), 2),
        "fused, one order": summary(scorer.decide(checkpoint, single, weights), 1),
        "fused": summary(fused, 2),
    }
    confidence, by_threshold = np.array([verdict.confidence for verdict in ranked]), {}
    half = float(np.median(confidence))
    for below in sorted([*ROUTING_THRESHOLDS, half]):
        sent = confidence < below
        routed = [
            late if is_sent else early for early, late, is_sent in zip(ranked, fused, sent, strict=True)
        ]
        name = f"{below:.3f} (half)" if below == half else f"{below:g}"
        by_threshold[name] = summary(routed, 2 * float(sent.mean())) | {"sent": float(sent.mean())}
    return GradedResults(both.settings.model, by_system, by_threshold)

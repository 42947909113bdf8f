"""Tables 1 to 3 of Bevers, Carlson and Pedersen (2026)."""

from dataclasses import dataclass

from narsim.evaluation.scorer import DesignScorer
from narsim.metrics import Summary
from narsim.training.design import Design

PUBLISHED_LADDER = {10: (0.605, 0.5975, 0.56, 0.585), 25: (0.605, 0.5975, 0.615, 0.6125)}
PUBLISHED_EPOCHS = {5: 0.5725, 10: 0.585, 15: 0.5975, 20: 0.6, 25: 0.6125}
_EPSILONS = (0, 0.005, 0.01, 0.02, 0.05, 0.1)


@dataclass(frozen=True)
class DuluthResults:
    ladders: dict[int, dict[str, Summary]]  # by epochs, then by rung of the ablation
    by_epochs: dict[int, Summary]
    by_epsilon: dict[float, Summary]


def run_duluth(scorer: DesignScorer, design: Design) -> DuluthResults:
    epsilon = design.tiebreak.epsilon
    return DuluthResults(
        {epochs: _ladder(scorer, design, epochs) for epochs in PUBLISHED_LADDER},
        {epochs: scorer.summary(design.with_epochs(epochs), epsilon) for epochs in PUBLISHED_EPOCHS},
        scorer.by_epsilon(design, _EPSILONS),
    )


def _ladder(scorer: DesignScorer, design: Design, epochs: int) -> dict[str, Summary]:
    equal, trained = design.with_epochs(0), design.with_epochs(epochs)
    return {
        "theme only": scorer.summary(equal.without(*design.entries().keys() - {"theme"})),
        "plus components": scorer.summary(equal),
        "plus ranker": scorer.summary(trained),
        "plus cross-encoder": scorer.summary(trained, design.tiebreak.epsilon),
    }

"""Is a candidate design better than another? The paired bootstrap on the same triples."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from narsim.metrics import auc, log_loss, rightness

_RESAMPLES = 2000
Measure = Callable[[np.ndarray, np.ndarray], float]
MEASURES: dict[str, Measure] = {
    "accuracy": lambda scores, labels: float(rightness(scores, labels).mean()),
    "auc": auc,
    "log_loss": log_loss,
}


@dataclass(frozen=True)
class Difference:
    baseline: float
    candidate: float
    interval: tuple[float, float]  # 95%, of candidate minus baseline


def compare(
    baseline: np.ndarray, candidate: np.ndarray, labels: np.ndarray, seed: int
) -> dict[str, Difference]:
    """Scores have a column a triple, and a row for each repeat of a cross-validation."""
    draws = np.random.default_rng(seed).integers(len(labels), size=(_RESAMPLES, len(labels)))

    def difference(measure: Measure) -> Difference:
        def both(rows: np.ndarray | slice) -> list[float]:
            return [
                float(np.mean([measure(run[rows], labels[rows]) for run in s])) for s in (baseline, candidate)
            ]

        low, high = np.percentile([after - before for before, after in map(both, draws)], [2.5, 97.5])
        before, after = both(slice(None))
        return Difference(before, after, (float(low), float(high)))

    return {name: difference(measure) for name, measure in MEASURES.items()}


def helps(differences: dict[str, Difference]) -> bool:
    """Judged by AUC and log loss, which are steadier than accuracy on a few hundred triples."""
    ranking, loss = differences["auc"], differences["log_loss"]
    return ranking.candidate > ranking.baseline and loss.candidate < loss.baseline

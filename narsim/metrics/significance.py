"""Whether one system really beats another on the same triples."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

_RESAMPLES = 2000


def mcnemar(wins: int, losses: int) -> float:
    """The exact two-sided p, from the triples on which just one of two systems is right."""
    from scipy.stats import binomtest

    return float(binomtest(wins, wins + losses).pvalue) if wins + losses else 1.0


def holm(p_values: Sequence[float]) -> list[float]:
    """Corrected for their number, so that .05 bounds the chance of any false finding."""
    order = np.argsort(p_values)
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return np.minimum(corrected, 1).tolist()


@dataclass(frozen=True)
class Difference:
    baseline: float
    candidate: float
    interval: tuple[float, float]  # 95%, of candidate minus baseline


def paired_bootstrap(
    measure: Callable[[np.ndarray, np.ndarray], Any],
    baseline: np.ndarray,
    candidate: np.ndarray,
    labels: np.ndarray,
    seed: int,
) -> Difference:
    """Scores have a column a triple, and a row for each repeat of a cross-validation."""
    from scipy.stats import bootstrap

    def gain(drawn: np.ndarray, axis: int) -> np.ndarray:
        before, after = (measure(s[:, drawn], labels[drawn]).mean(axis=0) for s in (baseline, candidate))
        return after - before

    before, after = (float(measure(scores, labels).mean()) for scores in (baseline, candidate))
    low = high = after - before
    if len(labels) > 1:  # SciPy refuses to resample one triple
        positions = [np.arange(len(labels))]
        resampled = bootstrap(
            positions, gain, n_resamples=_RESAMPLES, batch=50, method="percentile", rng=seed
        )
        low, high = resampled.confidence_interval
    return Difference(before, after, (float(low), float(high)))

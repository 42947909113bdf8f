"""Where a score stands among those of unrelated stories."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from narsim.model.ranker import Ranker

Unrelated = Mapping[str, np.ndarray]  # each feature's similarities, on the same pairs of unrelated stories
CLOSE = 99  # the percentile from which two stories match well
_HIGHEST_BAR = 99.9  # a few thousand pairs resolve no more
_TIE = 1e-5  # scores this near are equal: the stored similarities are float32


@dataclass(frozen=True)
class Scale:
    """It covers the features that read each story alone, which leaves out a cross-encoder."""

    slopes: dict[str, float]
    scores: np.ndarray  # of the unrelated pairs, in rising order

    @classmethod
    def of(cls, ranker: Ranker, unrelated: Unrelated) -> Self | None:
        """None if no feature with a weight was measured on unrelated pairs."""
        slopes = {name: term.slope for name, term in ranker.items() if term.weight and name in unrelated}
        columns = [slope * unrelated[name].astype(np.float64) for name, slope in slopes.items()]
        return cls(slopes, np.sort(np.sum(columns, axis=0))) if slopes else None

    def percentiles(self, similarities: Mapping[str, np.ndarray]) -> np.ndarray:
        """For each pair, the share of unrelated pairs that score lower, from 0 to 100. Ties count half."""
        scores = np.sum([slope * similarities[name] for name, slope in self.slopes.items()], axis=0)
        lower, not_higher = (np.searchsorted(self.scores, scores + shift) for shift in (-_TIE, _TIE))
        return 50 * (lower + not_higher) / len(self.scores)


def is_weak(percentile: float | None, among: int = 1) -> bool | None:
    """Among many stories the bar rises, to what ten of them would pass by chance."""
    bar = min(max(CLOSE, 100 * (1 - 10 / among)), _HIGHEST_BAR)
    return None if percentile is None else percentile < bar


def share_in_words(percentile: float) -> str:
    """Rounded down, and never 100%, which a sample of pairs cannot show."""
    tenths = min(int(percentile * 10 + 1e-6), 999)
    return f"{tenths / 10:g}%" if tenths >= 990 else f"{tenths // 10}%"

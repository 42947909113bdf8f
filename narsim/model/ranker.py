"""The ranker's arithmetic: a weighted sum of scaled margins with no bias term."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import Field


def contributions(margins: Any, scales: Any, weights: Any) -> Any:
    """Each feature's share of the log-odds that A is closer. Training calls this too, with tensors."""
    return weights * (margins / scales)


def sigmoid(score: Any) -> Any:
    return 0.5 + 0.5 * np.tanh(score / 2)


@dataclass(frozen=True)
class Term:
    scale: Annotated[float, Field(gt=0, allow_inf_nan=False)]
    weight: Annotated[float, Field(allow_inf_nan=False)]

    @property
    def slope(self) -> float:
        """Log-odds for one unit of the raw margin."""
        return contributions(1.0, self.scale, self.weight)


Ranker = dict[str, Term]


def rank(ranker: Ranker, margins: Mapping[str, float]) -> dict[str, float]:
    """The contributions to one triple. A feature without weight needs no margin."""
    return {
        name: float(contributions(margins[name], term.scale, term.weight)) if term.weight else 0.0
        for name, term in ranker.items()
    }

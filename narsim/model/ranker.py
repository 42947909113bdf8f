"""The ranker's arithmetic: a weighted sum of scaled margins with no bias term."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import Field

MEMBER_MARK = " #"  # in an ensemble, the second checkpoint's `story` is `story #2`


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

    def share(key: str, term: Term) -> float:
        margin = margins[key if key in margins else name_of(key)]  # an ensemble shares the judge's margins
        return float(contributions(margin, term.scale, term.weight))

    return by_name({key: share(key, term) if term.weight else 0.0 for key, term in ranker.items()})


def name_of(key: str) -> str:
    """A feature's name, without the number of its checkpoint in an ensemble."""
    return key.partition(MEMBER_MARK)[0]


def by_name(shares: Mapping[str, float]) -> dict[str, float]:
    """An ensemble's features of one name count as one."""
    totals: dict[str, float] = {}
    for key, share in shares.items():
        totals[name_of(key)] = totals.get(name_of(key), 0.0) + share
    return totals

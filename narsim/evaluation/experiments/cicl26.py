"""The result, Figures 1 and 2 and the position-bias ablation of Yu and Zhang (2026).

Each takes a judgement of every triple, with every vote cast and swapped votes mapped back.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from narsim.data.labelled import LabelledSet
from narsim.judge.cascade import lead
from narsim.judge.judgement import Judgement
from narsim.metrics import Summary, share_of

PUBLISHED_ACCURACY = {"cascade": 0.59}
PUBLISHED_NAIVE = {"accuracy, A shown first": 0.52, "accuracy, B shown first": 0.5, "inconsistent": 0.46}


@dataclass(frozen=True)
class Judged:
    """The triples that a model gave enough votes on."""

    model: str
    scored: LabelledSet
    judgements: Sequence[Judgement]

    @property
    def leads(self) -> np.ndarray:
        """Votes for A less votes for B: a row for forward and a row for swapped."""
        orders = ("forward", "swapped")
        return np.array([[lead(one.votes[order]) for one in self.judgements] for order in orders])


@dataclass(frozen=True)
class CascadeResults:
    judged: Judged
    by_rule: dict[str, Summary]
    majorities: dict[str, dict[str, int]]  # triples, by forward and then by swapped majority
    inconsistent: float  # the share of triples whose two majorities differ
    inconsistent_by_margin: dict[str, Summary]


@dataclass(frozen=True)
class PositionBias:
    judged: Judged
    shares: dict[str, Summary]


def run_cascade(judged: Judged) -> CascadeResults:
    forward, swapped = judged.leads
    differs, votes = np.sign(forward) != np.sign(swapped), len(judged.judgements[0].votes["forward"])
    by_margin = {
        f"{(votes + margin) // 2} to {(votes - margin) // 2}": share_of(differs[abs(forward) == margin])
        for margin in np.unique(abs(forward))
    }
    majorities = _majorities(np.sign(forward), np.sign(swapped))
    return CascadeResults(judged, _by_rule(judged), majorities, float(differs.mean()), by_margin)


def run_position_bias(judged: Judged) -> PositionBias:
    """From one vote in each order."""
    (forward, swapped), labels = judged.leads > 0, judged.scored.labels
    published = forward == labels, swapped == labels, forward != swapped
    events = dict(zip(PUBLISHED_NAIVE, published, strict=True))
    events |= {"always the first shown": forward & ~swapped, "always the second shown": ~forward & swapped}
    return PositionBias(judged, {name: share_of(event) for name, event in events.items()})


def _by_rule(judged: Judged) -> dict[str, Summary]:
    (forward, swapped), labels = judged.leads, judged.scored.labels
    answers: dict[str, Any] = {
        "one call": [one.votes["forward"][0] for one in judged.judgements],
        "forward majority": np.heaviside(forward, 0.5),
        "swapped majority": np.heaviside(swapped, 0.5),
        "cascade": [one.text_a_is_closer for one in judged.judgements],
    }
    return {name: share_of(1 - abs(np.array(said, dtype=float) - labels)) for name, said in answers.items()}


def _majorities(forward: np.ndarray, swapped: np.ndarray) -> dict[str, dict[str, int]]:
    signs = {"A": 1, "B": -1} | ({} if (forward * swapped).all() else {"tie": 0})
    return {
        row: {column: int(sum((forward == one) & (swapped == other))) for column, other in signs.items()}
        for row, one in signs.items()
    }

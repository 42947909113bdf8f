"""Several checkpoints as one, whose log-odds and contributions are the mean of theirs."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from narsim.model.checkpoint import Checkpoint
from narsim.model.ranker import MEMBER_MARK, Ranker

Value = TypeVar("Value")


def average(checkpoints: Sequence[Checkpoint]) -> Checkpoint:
    """Their features side by side, each with a share of its weight. The tie-break is the first one's.

    With a judge, the first vote weights say how it is polled. A checkpoint whose own vote weights do not fit
    that polling, or that has none, contributes its score without votes.

    It has percentiles only if all have them from the same stories.
    """
    is_scaled = all(one.unrelated for one in checkpoints) and (
        len({one.training.get("digest") for one in checkpoints}) == 1
    )
    first = next((one.fusion for one in checkpoints if one.fusion), None)

    def with_votes(one: Checkpoint) -> Ranker:
        fits = first and one.fusion and one.fusion.mode == first.mode
        return one.fusion.ranker if fits and one.fusion else one.ranker

    def mean(rankers: Iterable[Ranker]) -> Ranker:
        terms = _side_by_side(rankers).items()
        return {key: replace(term, weight=term.weight / len(checkpoints)) for key, term in terms}

    return Checkpoint(
        features=_side_by_side(one.features for one in checkpoints),
        states=_side_by_side(one.states for one in checkpoints),
        ranker=mean(one.ranker for one in checkpoints),
        fusion=first and replace(first, ranker=mean(map(with_votes, checkpoints))),
        tiebreak=checkpoints[0].tiebreak,
        rows=frozenset().union(*(one.rows for one in checkpoints)),
        unrelated=_side_by_side(one.unrelated for one in checkpoints) if is_scaled else {},
    )


def _side_by_side(members: Iterable[Mapping[str, Value]]) -> dict[str, Value]:
    return {
        f"{name}{MEMBER_MARK}{number}": value
        for number, member in enumerate(members, 1)
        for name, value in member.items()
    }

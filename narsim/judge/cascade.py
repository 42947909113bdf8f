"""The CICL26 decision rule. A vote is true for A; swapped votes arrive already mapped back."""

from collections.abc import Sequence


def lead(votes: Sequence[bool]) -> int:
    """Votes for A less votes for B. Its sign is the majority; over the count, it is the margin."""
    return 2 * sum(votes) - len(votes)


def cascade(forward: Sequence[bool], swapped: Sequence[bool], extra: Sequence[bool] = ()) -> bool | None:
    """Whether A is closer, or None when these votes leave it open."""
    ahead, behind = lead(forward), lead(swapped)
    if ahead * behind > 0:  # the two majorities agree
        return ahead > 0
    if abs(ahead) != abs(behind):  # the larger margin wins
        return max(ahead, behind, key=abs) > 0
    if not extra:
        return None
    if all_forward := ahead + lead(extra):  # equal margins: the majority of all forward votes
        return all_forward > 0
    if every_vote := all_forward + behind:  # the paper leaves a 3–3 split open: count all nine
        return every_vote > 0
    return None

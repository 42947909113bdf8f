"""For each mode: which votes to ask for on a triple, when to stop, and what they add up to."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from narsim.data.triple import Triple
from narsim.judge.cascade import cascade, lead
from narsim.judge.grades import log_odds, mirrored
from narsim.judge.judgement import Judgement, draw_lots, make_judgement
from narsim.judge.settings import ASPECTS, CascadeSettings
from narsim.llm.chat import Answer


@dataclass(frozen=True)
class Ballot:
    """One vote to ask for."""

    swapped: bool
    index: int
    temperature: float


class Poll(ABC):
    """`answers` always means those to the first `ballots`, in order and mapped back."""

    reads: tuple[str, ...] = ()  # the cascade settings that shape its ballots

    def __init__(self, settings: CascadeSettings) -> None:
        self.settings = settings
        self.ballots = self.schedule()

    def schedule(self) -> list[Ballot]:
        """The orders alternate, so that an early stop has heard both."""
        count, temperature = self.settings.votes, self.settings.temperature
        return [Ballot(swapped, index, temperature) for index in range(count) for swapped in (False, True)]

    def wanted(self, answers: Sequence[Answer]) -> Sequence[Ballot]:
        """The ballots to ask for next; none once the triple is decided."""
        return self.ballots[len(answers) :]

    def shows_swapped(self, triple: Triple, ballot: Ballot) -> bool:
        return ballot.swapped

    def map_back(self, answer: Answer) -> Answer:
        """An answer about the swapped triple, as one about the triple itself."""
        return tuple(0.0 - lean for lean in answer)

    @abstractmethod
    def judgement(self, triple: Triple, answers: Sequence[Answer]) -> Judgement: ...


class VotePoll(Poll):
    """The paper's cascade."""

    reads = ("votes", "temperature", "extra_votes", "extra_temperature")

    def schedule(self) -> list[Ballot]:
        first, count = self.settings.votes, self.settings.extra_votes
        extra = [Ballot(False, first + index, self.settings.extra_temperature) for index in range(count)]
        return super().schedule() + extra

    def wanted(self, answers: Sequence[Answer]) -> Sequence[Ballot]:
        votes, left = [answer[0] > 0 for answer in answers], self.ballots[len(answers) :]
        if self.settings.early_stop:  # the fewest that could settle it
            for count in range(len(left)):
                if self._settled(votes + [True] * count) or self._settled(votes + [False] * count):
                    return left[:count]
        elif not votes:
            return left[: 2 * self.settings.votes]
        elif cascade(*self._rounds(votes)) is not None:
            return []
        return left

    def judgement(self, triple: Triple, answers: Sequence[Answer]) -> Judgement:
        votes = [answer[0] > 0 for answer in answers]
        forward, swapped, extra = self._rounds(votes)
        verdict = self._if_the_rest_say(votes, True)  # by now the rest, if any, change nothing
        verdict = draw_lots(triple) if verdict is None else verdict
        margins = [lead(order) / max(len(order), 1) for order in (forward, swapped)]
        details = {"forward": forward, "swapped": swapped, "extra": extra}
        return make_judgement("votes", verdict, margins, (sum(votes) + 1) / (len(votes) + 2), details)

    def _rounds(self, votes: list[bool]) -> tuple[list[bool], list[bool], list[bool]]:
        end = 2 * self.settings.votes
        return votes[0:end:2], votes[1:end:2], votes[end:]

    def _if_the_rest_say(self, votes: list[bool], vote: bool) -> bool | None:
        return cascade(*self._rounds(votes + [vote] * (len(self.ballots) - len(votes))))

    def _settled(self, votes: list[bool]) -> bool:
        """A vote for A never hurts A, so the two unanimous endings bound all the others."""
        verdict = self._if_the_rest_say(votes, True)
        return verdict is not None and verdict == self._if_the_rest_say(votes, False)


class LogprobPoll(Poll):
    """One token in each order, at the temperature that leaves its probabilities as they are."""

    def schedule(self) -> list[Ballot]:
        return [Ballot(False, 0, 1.0), Ballot(True, 0, 1.0)]

    def judgement(self, triple: Triple, answers: Sequence[Answer]) -> Judgement:
        (forward,), (swapped,) = answers
        total = forward + swapped
        verdict = total > 0 if total else draw_lots(triple)
        details = {"forward_probability": (1 + forward) / 2, "swapped_probability": (1 + swapped) / 2}
        return make_judgement("logprobs", verdict, [forward, swapped], 0.5 + 0.98 * total / 4, details)


class AspectPoll(Poll):
    """Every reply votes on theme, course of action and outcome."""

    reads = ("votes", "temperature")

    def wanted(self, answers: Sequence[Answer]) -> Sequence[Ballot]:
        left = self.ballots[len(answers) :]
        if not self.settings.early_stop:
            return left
        ahead = abs(sum(map(sum, answers))) / len(ASPECTS)
        return left[: next((n for n in range(len(left)) if ahead + n > len(left) - n), len(left))]

    def judgement(self, triple: Triple, answers: Sequence[Answer]) -> Judgement:
        columns = list(zip(*answers, strict=True))
        theme, course, outcome = map(sum, columns)
        total = theme + course + outcome
        deciding = total or outcome or course  # the paper's order of importance
        verdict = deciding > 0 if deciding else draw_lots(triple)
        share = 0.5 + total / len(ASPECTS) / (2 * len(answers) + 4)
        details = {}
        for aspect, column in zip(ASPECTS, columns, strict=True):
            votes = [vote > 0 if vote else None for vote in column]
            details[aspect] = {"forward": votes[0::2], "swapped": votes[1::2]}
        return make_judgement("aspects", verdict, [fmean(column) for column in columns], share, details)


class GradedPoll(Poll):
    """One reply in each order, or in one order that the texts choose. Either way a swap flips it exactly."""

    reads = ("orders",)

    def schedule(self) -> list[Ballot]:
        return [Ballot(False, 0, 0.0), Ballot(True, 0, 0.0)][: self.settings.orders]

    def shows_swapped(self, triple: Triple, ballot: Ballot) -> bool:
        return ballot.swapped if self.settings.orders == 2 else not draw_lots(triple)

    def map_back(self, answer: Answer) -> Answer:
        return mirrored(answer)

    def judgement(self, triple: Triple, answers: Sequence[Answer]) -> Judgement:
        grades = {side: {x: fmean(answer[side][x] for answer in answers) for x in ASPECTS} for side in "ab"}
        gaps = [grades["a"][aspect] - grades["b"][aspect] for aspect in ASPECTS]
        odds = fmean(map(log_odds, answers))
        deciding = odds or sum(gaps)
        verdict = deciding > 0 if deciding else draw_lots(triple)
        probability, reason = 1 / (1 + math.exp(-odds)), answers[0]["reason"]
        details = {"reason": reason, **grades, "probability_a": round(100 * probability, 1)}
        for ballot, answer in zip(self.ballots, answers, strict=True):
            details["swapped" if self.shows_swapped(triple, ballot) else "forward"] = answer
        judgement = make_judgement(
            "graded", verdict, [odds, *(gap / 9 for gap in gaps)], probability, details
        )
        return replace(judgement, reason=reason, grades=grades)


POLLS: dict[str, type[Poll]] = {
    "votes": VotePoll,
    "logprobs": LogprobPoll,
    "aspects": AspectPoll,
    "graded": GradedPoll,
}

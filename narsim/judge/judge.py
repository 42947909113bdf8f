"""The judge: triples in, judgements out."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from narsim.data.triple import Triple
from narsim.encoders.settings import Compute
from narsim.errors import NarSimError
from narsim.judge.judgement import Judgement
from narsim.judge.polls import POLLS, Ballot
from narsim.judge.prompts import built_in_instructions, messages
from narsim.judge.replies import FORMS
from narsim.judge.settings import CascadeSettings, JudgeSettings
from narsim.llm.chat import Answer, Request
from narsim.llm.client import LLM, Ask
from narsim.llm.cost import Estimate, Usage
from narsim.llm.faults import NoAnswer
from narsim.progress import log

__all__ = ["Estimate", "Judge", "Judgement", "Usage"]


class Judge:
    """Opens nothing until a vote is missing. Judges that are given one `usage` share `max_calls`."""

    def __init__(
        self,
        judge: JudgeSettings,
        cascade: CascadeSettings,
        cache_dir: Path,
        *,
        compute: Compute | None = None,
        usage: Usage | None = None,
    ) -> None:
        self.settings, self.cascade = judge, cascade
        self._instructions = judge.instructions or built_in_instructions(judge.mode, judge.prompt)
        self._cache_dir, self._compute = Path(cache_dir).absolute(), compute
        self._llm = LLM(judge, cache_dir, FORMS, compute, usage)
        in_rounds = judge.backend == "batch"  # each takes hours, so none is spent on saving a vote
        self._poll = POLLS[judge.mode](replace(cascade, early_stop=False) if in_rounds else cascade)
        if unused := _unused_by_mode(judge, cascade):
            self.usage.warn_once(f"No effect with judge.mode={judge.mode}: {', '.join(unused)}.")

    def __reduce__(self) -> tuple[partial["Judge"], tuple[object, ...]]:
        """A copy opens its own connections and shares the store, but counts its calls apart."""
        if self.settings.max_calls is not None:
            self.usage.warn_once("judge.max_calls limits each copy of a pickled model, not their sum.")
        make = partial(Judge, compute=self._compute, usage=self.usage)
        return make, (self.settings, self.cascade, self._cache_dir)

    @property
    def usage(self) -> Usage:
        return self._llm.usage

    def judge(self, triples: Sequence[Triple]) -> list[Judgement | None]:
        """One judgement for each triple, in order. None only with `cascade.fallback`, or in `collecting`."""

        def give_up(position: int, reason: NoAnswer) -> None:
            self._give_up(triples[position].origin or f"Triple {position + 1}", reason)

        return self._llm.run(self._decide, triples, give_up, "Judging", "triple")

    def estimate(self, triples: Sequence[Triple]) -> Estimate:
        """What `judge` would have to ask for. It needs no key and makes no call."""
        certain: dict[str, Request] = {}
        possible: dict[str, Request] = {}
        stored: set[str] = set()
        with self._llm.known_answers() as look_up:
            for triple in triples:
                requests = {ballot: self._request(triple, ballot) for ballot in self._poll.ballots}
                known = {ballot: answer for ballot, r in requests.items() if (answer := look_up(r))}
                stored |= {requests[ballot].key for ballot in known}
                missing = {ballot: request for ballot, request in requests.items() if ballot not in known}
                answers: list[Answer] = []
                while (wanted := self._poll.wanted(answers)) and not missing.keys() & wanted:
                    answers += [self._map_back(triple, ballot, known[ballot]) for ballot in wanted]
                if wanted:
                    certain |= {r.key: r for ballot, r in missing.items() if ballot in wanted}
                    possible |= {r.key: r for r in missing.values()}
        return Estimate.of(certain.values(), possible.values(), len(stored))

    async def _decide(self, triple: Triple, ask: Ask) -> Judgement:
        answers: list[Answer] = []
        while ballots := self._poll.wanted(answers):
            votes = await ask([self._request(triple, ballot) for ballot in ballots])
            answers += [self._map_back(triple, *cast) for cast in zip(ballots, votes, strict=True)]
        return self._poll.judgement(triple, answers)

    def _give_up(self, where: str, reason: NoAnswer) -> None:
        problem = f"{where}: the judge has too few votes: {reason}."
        if not self.cascade.fallback:
            advice = "The votes so far are stored. Run again, or set cascade.fallback=true to use the ranker."
            raise NarSimError(f"{problem}\n{advice}") from None
        self.usage.undecided += 1
        if self.usage.undecided <= 3:  # `usage` counts the rest
            log.warning(f"{problem} It is left to the ranker.")

    def _request(self, triple: Triple, ballot: Ballot) -> Request:
        shown = triple.swapped() if self._poll.shows_swapped(triple, ballot) else triple
        chat = messages(self.settings.mode, self._instructions, *shown.stories)
        return self._llm.request(FORMS[self.settings.mode], chat, ballot.temperature, ballot.index)

    def _map_back(self, triple: Triple, ballot: Ballot, answer: Answer) -> Answer:
        return self._poll.map_back(answer) if self._poll.shows_swapped(triple, ballot) else answer


def _unused_by_mode(judge: JudgeSettings, cascade: CascadeSettings) -> list[str]:
    of_any_mode = dict.fromkeys(name for poll in POLLS.values() for name in poll.reads)
    unused = cascade.changed(name for name in of_any_mode if name not in POLLS[judge.mode].reads)
    if FORMS[judge.mode].letters and judge.backend != "transformers":
        unused += judge.changed(["max_tokens"])
    return unused

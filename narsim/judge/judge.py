"""The judge: triples in, judgements out."""

import asyncio
import threading
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from narsim.data.triple import Triple
from narsim.encoders.hub import fetch
from narsim.errors import NarSimError
from narsim.judge.background import run_in_background
from narsim.judge.buyer import Buyer
from narsim.judge.chat import Backend, NoVote, Request
from narsim.judge.cost import Estimate, Usage
from narsim.judge.local import LocalBackend
from narsim.judge.polls import POLLS, Ballot, Judgement
from narsim.judge.prompts import messages
from narsim.judge.remote import RemoteBackend
from narsim.judge.replies import Answer
from narsim.judge.settings import CascadeSettings, JudgeSettings
from narsim.judge.store import open_store
from narsim.paths import expand
from narsim.progress import log, progress_bar

__all__ = ["Estimate", "Judge", "Judgement", "Usage"]


class Judge:
    """Opens nothing until a vote is missing. `usage` and `max_calls` count over its lifetime."""

    def __init__(self, judge: JudgeSettings, cascade: CascadeSettings, cache_dir: Path) -> None:
        self.settings, self.cascade, self.cache_dir = judge, cascade, cache_dir
        self.usage = Usage()
        self._poll = POLLS[judge.mode](cascade)
        self._backend: Backend = (RemoteBackend if judge.backend == "openai" else LocalBackend)(judge)
        self._one_batch = threading.Lock()

    def judge(self, triples: Sequence[Triple]) -> list[Judgement | None]:
        """One judgement for each triple, in order. None only with `cascade.fallback`, for want of votes."""
        if not triples:
            return []
        with self._one_batch:
            return run_in_background(lambda interrupted: self._batch(triples, interrupted))

    def estimate(self, triples: Sequence[Triple]) -> Estimate:
        """What `judge` would have to buy. It needs no key and makes no call."""
        certain: dict[str, Request] = {}
        possible: dict[str, Request] = {}
        stored: dict[str, Answer] = {}
        with open_store(self.cache_dir, create=False) as store:
            for triple in triples:
                requests = {ballot: self._request(triple, ballot) for ballot in self._poll.ballots}
                known = {b: answer for b, r in requests.items() if (answer := store.get(r.key, r.mode))}
                stored |= {requests[ballot].key: answer for ballot, answer in known.items()}
                missing = {ballot: request for ballot, request in requests.items() if ballot not in known}
                answers: list[Answer] = []
                while (wanted := self._poll.wanted(answers)) and not missing.keys() & wanted:
                    answers += [_map_back(ballot, known[ballot]) for ballot in wanted]
                if wanted:
                    certain |= {r.key: r for ballot, r in missing.items() if ballot in wanted}
                    possible |= {r.key: r for r in missing.values()}
        return Estimate.of(certain.values(), possible.values(), len(stored))

    async def _batch(self, triples: Sequence[Triple], stop: threading.Event) -> list[Judgement | None]:
        judgements: list[Judgement | None] = [None] * len(triples)
        queue = enumerate(triples)

        async def work() -> None:
            for position, triple in queue:
                try:
                    judgements[position] = await self._decide(triple, buyer)
                except NoVote as reason:
                    if stop.is_set():
                        return
                    self._give_up(triple.origin or f"Triple {position + 1}", reason, buyer)
                bar.update()

        with open_store(self.cache_dir) as store, progress_bar(len(triples), "Judging", "triple") as bar:
            buyer = Buyer(self.settings, self._backend, store, self.usage, stop)
            try:  # a few triples at a time, so that a spent budget leaves whole triples judged
                await asyncio.gather(*(work() for _ in range(self.settings.concurrency)))
            finally:
                await self._backend.close()
            if buyer.failure:
                raise buyer.failure
        return judgements

    async def _decide(self, triple: Triple, buyer: Buyer) -> Judgement:
        answers: list[Answer] = []
        while ballots := self._poll.wanted(answers):
            votes = await buyer.votes([self._request(triple, ballot) for ballot in ballots])
            answers += map(_map_back, ballots, votes)
        return self._poll.judgement(triple, answers)

    def _give_up(self, where: str, reason: NoVote, buyer: Buyer) -> None:
        problem = f"{where}: the judge has too few votes: {reason}."
        if not self.cascade.fallback:
            advice = "The votes so far are stored. Run again, or set cascade.fallback=true to use the ranker."
            buyer.fail(NarSimError(f"{problem}\n{advice}"))
            return
        self.usage.undecided += 1
        if self.usage.undecided <= 3:  # `usage` counts the rest
            log.warning(f"{problem} It is left to the ranker.")

    def _request(self, triple: Triple, ballot: Ballot) -> Request:
        shown = triple.swapped() if ballot.swapped else triple
        chat = messages(self.settings.mode, self.settings.prompt, *shown.stories)
        return Request(self._source, self.settings.mode, chat, ballot.temperature, ballot.index)

    @cached_property
    def _source(self) -> tuple[str, ...]:
        settings, revision = self.settings, self.settings.revision
        if settings.backend == "transformers" and expand(settings.model).is_dir():
            revision = fetch(settings.model).revision  # a folder's weights can change under its name
        return settings.endpoint, settings.model, revision or ""


def _map_back(ballot: Ballot, answer: Answer) -> Answer:
    """From "positive for the candidate shown first" to "positive for A"."""
    return tuple(0.0 - lean for lean in answer) if ballot.swapped else answer

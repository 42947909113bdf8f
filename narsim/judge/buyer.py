"""Get votes for one batch: from the store if they are there, else by bounded, retried, counted calls."""

import asyncio
import random
import threading
import time
from collections.abc import Sequence

from narsim.judge.chat import Adjusted, Backend, BadReply, NoVote, Request, Unavailable
from narsim.judge.cost import Usage
from narsim.judge.replies import Answer, read_answer
from narsim.judge.settings import JudgeSettings
from narsim.judge.store import Vote, VoteStore
from narsim.progress import log

LONGEST_PAUSE = 60  # seconds
OUTAGE = 24  # votes lost in a row before the server counts as down


class Buyer:
    """Once `stop` is set no call starts. Those in flight are paid for, so they finish and are stored."""

    def __init__(
        self, settings: JudgeSettings, backend: Backend, store: VoteStore, usage: Usage, stop: threading.Event
    ) -> None:
        self.failure: Exception | None = None
        self._settings, self._backend, self._store, self._usage = settings, backend, store, usage
        self._stop = stop
        self._slots = asyncio.Semaphore(settings.concurrency)
        self._buying: dict[str, asyncio.Task[Answer]] = {}
        self._outage: list[Unavailable] = []  # the votes lost since the last reply
        self._warned = False

    def fail(self, error: Exception) -> None:
        """End the batch, with the first such error as its `failure`."""
        self.failure = self.failure or error
        self._stop.set()

    async def votes(self, requests: Sequence[Request]) -> list[Answer]:
        """All of them, or NoVote once each has been tried."""
        answers = []
        for result in await asyncio.gather(*map(self._vote, requests), return_exceptions=True):
            if isinstance(result, BaseException):
                raise result
            answers.append(result)
        return answers

    async def _vote(self, request: Request) -> Answer:
        if request.key not in self._buying:
            self._buying[request.key] = asyncio.create_task(self._get(request))
            return await self._buying[request.key]
        answer = await self._buying[request.key]
        self._usage.reused += 1
        return answer

    async def _get(self, request: Request) -> Answer:
        async with self._slots:  # held through the pauses, which is what eases a rate limit
            try:
                if answer := self._store.get(request.key, request.mode):
                    self._usage.reused += 1
                    return answer
                answer = await self._insist(request)
                self._store.add([Vote(request.key, self._settings.model, request.mode, answer)])
                # Another process may have stored its own first. Go by the store, as a rerun will.
                return self._store.get(request.key, request.mode) or answer
            except NoVote:
                raise
            except Exception as error:
                self.fail(error)  # before the slot passes to another call
                raise NoVote("the run failed") from error

    async def _insist(self, request: Request) -> Answer:
        retries = bad_replies = 0
        while True:
            try:
                return await self._call(request, bad_replies)
            except Adjusted:
                continue
            except (BadReply, Unavailable) as fault:
                if retries == self._settings.retries:
                    if isinstance(fault, Unavailable):
                        self._outage.append(fault)
                    raise NoVote(f"{fault}, after {retries + 1} attempt{'s' * bool(retries)}") from None
                if isinstance(fault, Unavailable):
                    await self._pause(fault, retries)
                else:
                    bad_replies += 1
                retries += 1

    async def _call(self, request: Request, bad_replies: int) -> Answer:
        if reason := self._why_not():
            raise NoVote(reason)
        self._backend.open()
        self._usage.calls += 1
        try:
            reply = await self._backend.reply(request, bad_replies)
            self._outage.clear()
            self._usage.prompt_tokens += reply.prompt_tokens
            self._usage.reply_tokens += reply.reply_tokens
            return read_answer(request.mode, reply)
        except Exception:
            self._usage.failures += 1
            raise

    def _why_not(self) -> str | None:
        limit = self._settings.max_calls
        if self._stop.is_set():
            return "the run was stopped"
        if self._settings.offline:
            return "judge.offline is on, and no vote is stored for this URL, model and settings"
        if limit is not None and self._usage.calls >= limit:
            return f"judge.max_calls={limit} is spent"
        if len(self._outage) >= OUTAGE:
            return f"{self._outage[-1]}, for {OUTAGE} votes in a row"
        return None

    async def _pause(self, fault: Unavailable, retries: int) -> None:
        if not self._warned:
            self._warned = True
            log.warning(f"Judge: {fault}. Retrying.")
        backoff = self._settings.backoff * 2**retries * random.uniform(1, 1.25)
        await self._sleep(min(max(backoff, fault.retry_after), LONGEST_PAUSE))

    async def _sleep(self, seconds: float) -> None:
        """Wakes early if no call could follow."""
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0 and not self._why_not():
            await asyncio.sleep(min(left, 0.1))

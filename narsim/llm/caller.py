"""Get an answer from a back end by bounded, retried, counted calls."""

import asyncio
import random
import threading
import time

from narsim.errors import NarSimError
from narsim.llm.chat import THINKING_TOKENS, Answer, Attempt, Backend, Request
from narsim.llm.cost import Usage
from narsim.llm.faults import Adjusted, BadReply, NoAnswer, StillThinking, Unavailable
from narsim.llm.protocol import check_read_whole
from narsim.llm.settings import LLMSettings
from narsim.progress import log

LONGEST_PAUSE = 60  # seconds
OUTAGE = 24  # answers lost in a row before the server counts as down
USELESS = 40  # paid replies in a row that are no answer; one stubborn triple of six votes makes 36


class Caller:
    """Once `stop` is set no call starts. Those in flight are paid for, so they finish."""

    def __init__(self, settings: LLMSettings, backend: Backend, usage: Usage) -> None:
        self._settings, self._backend, self._usage = settings, backend, usage
        self._max_tokens = settings.max_tokens
        self._outage: list[Unavailable] = []  # the answers lost since the last reply
        self._useless: list[NoAnswer] = []  # the replies since the last answer
        self._has_answered = self._warned = False

    def open(self) -> None:
        """A new run tries a server that was down again, and gives a useless model a few more calls."""
        self._outage.clear()
        del self._useless[max(USELESS - self._settings.concurrency, 0) :]

    async def close(self) -> None:
        await self._backend.close()

    async def answer(self, request: Request, stop: threading.Event) -> Answer:
        retries = bad_replies = 0
        while True:
            attempt = Attempt(request, self._max_tokens, bad_replies, rehearsed=bad_replies > 0)
            try:
                return await self._call(attempt, stop)
            except Adjusted:
                continue
            except StillThinking as fault:
                self._allow_thinking(attempt.max_tokens, fault)
            except (BadReply, Unavailable) as fault:
                if retries == self._settings.retries:
                    if isinstance(fault, Unavailable):
                        self._outage.append(fault)
                    raise NoAnswer(f"{fault}, after {retries + 1} attempt{'s' * bool(retries)}") from None
                if isinstance(fault, Unavailable):
                    await self._pause(fault, retries, stop)
                else:
                    bad_replies += 1
                retries += 1

    async def _call(self, attempt: Attempt, stop: threading.Event) -> Answer:
        if reason := self._why_not(stop):
            raise NoAnswer(reason)
        self._backend.open()
        self._usage.calls += 1
        reply = None
        try:
            reply = await self._backend.reply(attempt)
            self._outage.clear()
            self._usage.add_tokens(reply)
            check_read_whole(attempt, reply)
            answer = attempt.request.form.read(reply)
        except Exception as fault:
            self._usage.failures += 1
            if isinstance(fault, StillThinking):
                if attempt.max_tokens >= THINKING_TOKENS:  # below it, the next try has the remedy
                    self._useless.append(fault)
            elif reply and isinstance(fault, NoAnswer):
                self._useless.append(fault)
            raise
        self._useless.clear()
        self._has_answered = True
        return answer

    def _allow_thinking(self, spent: int, fault: StillThinking) -> None:
        """Raise the limit, once. Asking again at the same limit would only pay again."""
        if spent >= THINKING_TOKENS:
            advice = f"{fault}, at {spent:,} tokens; raise judge.max_tokens or use a model that thinks less"
            raise NoAnswer(advice) if self._has_answered else NarSimError(f"Stopped: {advice}.")
        if self._max_tokens < THINKING_TOKENS:
            self._max_tokens = THINKING_TOKENS
            log.warning(
                f"{self._settings.model} spent judge.max_tokens={spent} on thinking, "
                f"so the limit is now {THINKING_TOKENS:,}."
            )

    def _why_not(self, stop: threading.Event) -> str | None:
        limit = self._settings.max_calls
        if stop.is_set():
            return "the run was stopped"
        if limit is not None and self._usage.calls >= limit:
            return f"judge.max_calls={limit} is spent"
        if len(self._outage) >= OUTAGE:
            return f"{self._outage[-1]}, for {OUTAGE} answers in a row"
        if len(self._useless) >= USELESS:
            return f"{self._useless[-1]}, and {USELESS} replies in a row were useless, so the calls stopped"
        return None

    async def _pause(self, fault: Unavailable, retries: int, stop: threading.Event) -> None:
        if not self._warned:
            self._warned = True
            log.warning(f"Judge: {fault}. Retrying.")
        backoff = self._settings.backoff * 2**retries * random.uniform(1, 1.25)
        await self._sleep(min(max(backoff, fault.retry_after), LONGEST_PAUSE), stop)

    async def _sleep(self, seconds: float, stop: threading.Event) -> None:
        """Wakes early if no call could follow."""
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0 and not self._why_not(stop):
            await asyncio.sleep(min(left, 0.1))

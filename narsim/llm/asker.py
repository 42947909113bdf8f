"""Get the answers of one run, each once: from the store if it is there, else from the model."""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Sequence
from weakref import WeakValueDictionary

from narsim.llm.chat import Answer, Request
from narsim.llm.cost import Usage
from narsim.llm.faults import Deferred, NoAnswer
from narsim.llm.store import AnswerStore, Stored


class Turns:
    """What the runs of one event loop share, so that together they keep to one limit and pay once."""

    def __init__(self, concurrency: int) -> None:
        self.slots = asyncio.Semaphore(concurrency)
        self.keys: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()


class Asker:
    def __init__(
        self,
        obtain: Callable[[Request, threading.Event], Awaitable[Answer]],
        store: AnswerStore,
        turns: Turns,
        usage: Usage,
        stop: threading.Event,
    ) -> None:
        self.failure: Exception | None = None
        self._obtain, self._store, self._turns, self._usage, self._stop = obtain, store, turns, usage, stop
        self._asking: dict[str, asyncio.Task[Answer]] = {}

    def fail(self, error: Exception) -> None:
        """End the run, with the first such error as its `failure`."""
        self.failure = self.failure or error
        self._stop.set()

    async def ask(self, requests: Sequence[Request]) -> list[Answer]:
        """All the answers, or NoAnswer once each has been tried."""
        results = await asyncio.gather(*map(self._once, requests), return_exceptions=True)
        if faults := [result for result in results if isinstance(result, BaseException)]:
            raise min(faults, key=lambda fault: isinstance(fault, Deferred))  # a loss outweighs a wait
        return results

    async def _once(self, request: Request) -> Answer:
        if request.key not in self._asking:
            self._asking[request.key] = asyncio.create_task(self._get(request))
            return await self._asking[request.key]
        answer = await self._asking[request.key]
        self._usage.reused += 1
        return answer

    async def _get(self, request: Request) -> Answer:
        key, form = request.key, request.form
        # The slot is held through the pauses, which is what eases a rate limit.
        async with self._turns.keys.setdefault(key, asyncio.Lock()), self._turns.slots:
            try:
                if (answer := self._store.get(key, form)) is not None:
                    self._usage.reused += 1
                    return answer
                answer = await self._obtain(request, self._stop)
                self._store.add([Stored(key, request.source.model, form, answer)])
                # Another process may have stored its own first. Go by the store, as a rerun will.
                return self._store.get(key, form)
            except NoAnswer:
                raise
            except Exception as error:
                self.fail(error)  # before the slot passes to another call
                raise NoAnswer("the run failed") from error

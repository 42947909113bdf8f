"""A language model as later stages use it: many small jobs, each asking for answers that are paid once."""

import asyncio
import threading
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import TypeVar

from narsim.encoders.hub import fetch
from narsim.encoders.settings import Compute
from narsim.errors import NarSimError
from narsim.llm.asker import Asker, Turns
from narsim.llm.background import Background
from narsim.llm.batch.folder import BatchFolder
from narsim.llm.batch.pending import Pending, collecting
from narsim.llm.caller import Caller
from narsim.llm.chat import Answer, Form, Messages, Request, Source
from narsim.llm.cost import Usage
from narsim.llm.faults import Deferred, NoAnswer
from narsim.llm.local import LocalBackend
from narsim.llm.remote import RemoteBackend
from narsim.llm.settings import UNUSED_BY_BACKEND, LLMSettings
from narsim.llm.store import open_store
from narsim.paths import expand
from narsim.progress import progress_bar

Item = TypeVar("Item")
Result = TypeVar("Result")
Ask = Callable[[Sequence[Request]], Awaitable[list[Answer]]]


class LLM:
    """Opens nothing until an answer is missing. `usage` and `max_calls` count over its lifetime."""

    def __init__(
        self,
        settings: LLMSettings,
        cache_dir: Path,
        forms: Mapping[str, Form],
        compute: Compute | None = None,
        usage: Usage | None = None,
    ) -> None:
        """`forms` are those whose results it can read from a batch folder."""
        if settings.backend == "batch" and not (settings.batch_dir or settings.offline):
            raise NarSimError("judge.backend=batch needs judge.batch_dir=DIR, a folder for its files.")
        self.settings, self.cache_dir, self.usage = settings, cache_dir, usage or Usage()
        if unused := settings.changed(UNUSED_BY_BACKEND[settings.backend]):
            self.usage.warn_once(f"No effect with judge.backend={settings.backend}: {', '.join(unused)}.")
        in_process = settings.backend == "transformers"
        backend = LocalBackend(settings, compute or Compute()) if in_process else RemoteBackend(settings)
        self._caller = Caller(settings, backend, self.usage)
        self._folder = BatchFolder(settings, forms) if settings.backend == "batch" else None
        self._background, self._runs = Background(), 0

    def request(self, form: Form, messages: Messages, temperature: float = 0, index: int = 0) -> Request:
        return Request(self._source, form, messages, temperature, index)

    def run(
        self,
        job: Callable[[Item, Ask], Awaitable[Result]],
        items: Sequence[Item],
        give_up: Callable[[int, NoAnswer], None],
        description: str,
        unit: str,
    ) -> list[Result | None]:
        """The result of `job` on each item. A job awaits `ask(requests)`, in as many rounds as it needs.

        Where an answer cannot be had, `give_up` gets the item's position and the reason. It raises to end
        the run, or returns to leave None. Answers that await a batch raise AnswersPending: see `collecting`.
        """
        results: list[Result | None] = [None] * len(items)
        queue = enumerate(items)

        async def work(asker: Asker, stop: threading.Event) -> None:
            async def ask(requests: Sequence[Request]) -> list[Answer]:
                if self._folder:
                    self._folder.note_asked(requests, pending)
                return await asker.ask(requests)

            for position, item in queue:
                try:
                    try:
                        results[position] = await job(item, ask)
                    except NoAnswer as reason:
                        if stop.is_set():
                            return
                        if not isinstance(reason, Deferred):
                            give_up(position, reason)
                except Exception as error:
                    asker.fail(error)
                    return
                bar.update()

        async def run_all(stop: threading.Event) -> None:
            async with self._asker(pending, stop) as asker:
                # A few items at a time, so that a spent budget leaves whole items done.
                await asyncio.gather(*(work(asker, stop) for _ in range(self.settings.concurrency)))
                if asker.failure:
                    raise asker.failure

        if items:
            with collecting() as pending, progress_bar(len(items), description, unit) as bar:
                self._background.run(run_all)
        return results

    @contextmanager
    def known_answers(self) -> Iterator[Callable[[Request], Answer | None]]:
        """For estimates: a way to look up the answers that are paid for. It writes nothing."""
        results = self._folder.read().answers if self._folder else {}
        with open_store(self.cache_dir, create=False) as store:

            def known(request: Request) -> Answer | None:
                answer = store.get(request.key, request.form)
                return results[request.key].answer if answer is None and request.key in results else answer

            yield known

    @asynccontextmanager
    async def _asker(self, pending: Pending, stop: threading.Event) -> AsyncIterator[Asker]:
        """Runs from several threads share one loop, and with it the connections and their limit."""
        if not self._runs:
            self._turns = Turns(self.settings.concurrency)
            self._caller.open()
        self._runs += 1
        try:
            with open_store(self.cache_dir) as store:
                if self._folder:
                    self._folder.store_results(store, pending)
                yield Asker(partial(self._obtain, pending), store, self._turns, self.usage, stop)
        finally:
            self._runs -= 1
            if not self._runs:
                await self._caller.close()

    async def _obtain(self, pending: Pending, request: Request, stop: threading.Event) -> Answer:
        if self.settings.offline:
            raise NoAnswer("judge.offline is on, and no answer is stored for this URL, model and settings")
        if self._folder:
            raise self._folder.defer(request, pending)
        return await self._caller.answer(request, stop)

    @cached_property
    def _source(self) -> Source:
        settings, revision = self.settings, self.settings.revision
        if settings.backend == "transformers" and expand(settings.model).is_dir():
            revision = fetch(settings.model).revision  # a folder's weights can change under its name
        return Source(settings.endpoint, settings.model, "" if self._folder else revision or "")

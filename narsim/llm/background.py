"""Run coroutines from ordinary code: from several threads, and where an event loop is already running."""

import math
import threading
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, wait
from typing import Any, TypeVar

from anyio.from_thread import BlockingPortalProvider

from narsim.progress import log

T = TypeVar("T")
GRACE = 5  # seconds that Ctrl-C leaves for calls in flight


class Background:
    """One event loop on a thread of its own, alive while any thread waits for it."""

    def __init__(self) -> None:
        self._loop = BlockingPortalProvider()

    def run(self, work: Callable[[threading.Event], Awaitable[T]]) -> T:
        """Ctrl-C sets the work's event. The end of the grace, or a second Ctrl-C, cancels the work."""
        interrupted = threading.Event()
        with self._loop as portal:
            result = portal.start_task_soon(work, interrupted)
            try:
                _wait(result, math.inf)
            except BaseException:
                interrupted.set()
                try:
                    log.warning("Stopping. Answers are stored as they arrive, so a rerun asks for the rest.")
                    _wait(result, GRACE)
                finally:
                    result.cancel()
                raise
        return result.result()


def _wait(result: Future[Any], seconds: float) -> None:
    """In short steps. One long wait misses a Ctrl-C that lands just before it, and on Windows any."""
    deadline = time.monotonic() + seconds
    while not result.done() and time.monotonic() < deadline:
        wait([result], 0.2)

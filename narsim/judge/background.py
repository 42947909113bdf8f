"""Run a coroutine from ordinary code, even where an event loop is already running."""

import asyncio
import math
import threading
import time
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from typing import Any, TypeVar

from narsim.progress import log

T = TypeVar("T")
GRACE = 5  # seconds that Ctrl-C leaves for calls in flight


def run_in_background(work: Callable[[threading.Event], Coroutine[Any, Any, T]]) -> T:
    """Wait for `work` on a loop of its own. Ctrl-C sets its event; the grace's end or a second cancels it."""
    interrupted = threading.Event()
    running: Future[asyncio.Task] = Future()

    async def main() -> T:
        running.set_result(task := asyncio.create_task(work(interrupted)))
        return await task

    with ThreadPoolExecutor(1, thread_name_prefix="narsim-judge") as thread:
        result = thread.submit(asyncio.run, main())
        try:
            _wait(result, math.inf)
        except BaseException:
            interrupted.set()
            try:
                log.warning("Stopping. Votes are stored as they arrive, so a rerun asks only for the rest.")
                _wait(result, GRACE)
            finally:
                task = running.result()
                with suppress(RuntimeError):  # it has ended and its loop is closed
                    task.get_loop().call_soon_threadsafe(task.cancel)
            raise
    return result.result()


def _wait(result: Future[Any], seconds: float) -> None:
    """In short steps. One long wait misses a Ctrl-C that lands just before it, and on Windows any."""
    deadline = time.monotonic() + seconds
    while not result.done() and time.monotonic() < deadline:
        wait([result], 0.2)

"""Run a coroutine from ordinary code, even where an event loop is already running."""

import asyncio
import threading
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
            while not wait([result], 0.5).done:  # an endless wait is deaf to Ctrl-C on Windows
                pass
        except BaseException:
            interrupted.set()
            try:
                log.warning("Stopping. Votes are stored as they arrive, so a rerun asks only for the rest.")
                wait([result], GRACE)
            finally:
                task = running.result()
                with suppress(RuntimeError):  # it has ended and its loop is closed
                    task.get_loop().call_soon_threadsafe(task.cancel)
            raise
    return result.result()

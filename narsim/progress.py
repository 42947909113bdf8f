"""All that reaches the terminal. Notes and progress bars go to stderr, so stdout holds results alone."""

import logging
import sys
from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager
from time import monotonic
from typing import Any, Self, TypeVar

from narsim.batches import batched
from narsim.errors import printable

Row = TypeVar("Row")

_FIRST_DRAW, _REDRAW, _LOG_EVERY = 1, 0.2, 15  # seconds
_HALF_LIFE = 120  # seconds, after which an update counts half towards the time left


def _make_printable(record: logging.LogRecord) -> bool:
    record.msg, record.args = printable(record.getMessage()), ()
    return True


log = logging.getLogger("narsim")
log.addFilter(_make_printable)


def show(result: object, end: str = "\n") -> None:
    """Print for a reader. What standard output cannot encode is spelled out, as control codes are."""
    encoding = sys.stdout.encoding or "utf-8"
    sys.stdout.write(printable(f"{result}{end}").encode(encoding, "backslashreplace").decode(encoding))


class ProgressBar:
    """A bar on a terminal once the work has taken a second, and in a log a line now and then.

    The time left comes from the recent updates. If some of them had to wait for slow work of their own,
    which has its own bar, only those count: rows that were cached say nothing about the rest.
    """

    _opened = 0  # bars so far
    _untimed = 0.0  # seconds

    def __init__(self, total: int | None, description: str, unit: str, effort: int | None = None) -> None:
        self.total, self.description, self.done = total, printable(description), 0
        self._units = f"{unit[:-1]}ies" if unit.endswith("y") else f"{unit}s"
        self._effort_left = effort or total
        self._pace: dict[bool, tuple[float, float]] = {}  # seconds and effort, by whether they were slow
        self._on_terminal = sys.stderr.isatty()
        self._drawn: Any = None
        self._start = monotonic()
        self._due = self._start + (_FIRST_DRAW if self._on_terminal else _LOG_EVERY)
        ProgressBar._opened += 1
        self._last = self._start - self._untimed, self._opened

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def update(self, count: int = 1, effort: int | None = None) -> None:
        now, effort = monotonic(), count if effort is None else effort
        (then, opened), self._last = self._last, (now - self._untimed, self._opened)
        took, is_slow = self._last[0] - then, self._opened > opened
        seconds, amount = self._pace.get(is_slow, (0.0, 0.0))
        kept = 0.5 ** (took / _HALF_LIFE)
        self._pace[is_slow] = kept * seconds + took, kept * amount + effort
        self.done += count
        if self._effort_left:
            self._effort_left -= effort
        if now >= self._due:
            self._due = now + (_REDRAW if self._on_terminal else _LOG_EVERY)
            self._show(now - self._start)

    @property
    def seconds_left(self) -> float | None:
        seconds, amount = self._pace.get(True) or self._pace.get(False, (0.0, 0.0))
        return self._effort_left * seconds / amount if self._effort_left and amount else None

    def close(self) -> None:
        if self._drawn is not None:
            self._drawn.close()

    def _show(self, elapsed: float) -> None:
        from tqdm import tqdm

        of_total = f" of {self.total:,}" if self.total else ""
        state = f"{self.done:,}{of_total} {self._units} in {tqdm.format_interval(elapsed)}"
        if self.seconds_left:
            state += f", about {tqdm.format_interval(self.seconds_left + 1)} left"
        line = f"{self.description}: {state}"
        if not self._on_terminal:
            sys.stderr.write(f"{line}\n")
            return
        if self._drawn is None:
            layout = "{desc} |{bar}|" if self.total else "{desc}"
            self._drawn = tqdm(
                desc=line,
                total=self.total,
                initial=self.done,
                bar_format=layout,
                leave=False,
                dynamic_ncols=True,
            )
        self._drawn.n = self.done
        self._drawn.set_description_str(line)


def progress_bar(total: int | None, description: str, unit: str, effort: int | None = None) -> ProgressBar:
    """`effort` is the sum of what `update` will be told, where some items take longer than others."""
    return ProgressBar(total, description, unit, effort)


@contextmanager
def untimed() -> Iterator[None]:
    """For work that happens once, such as loading a model, and so says nothing about the time left."""
    start = monotonic()
    yield
    ProgressBar._untimed += monotonic() - start


def in_steps(
    rows: Iterable[Row], size: int, description: str, unit: str, total: int | None = None
) -> Iterator[list[Row]]:
    """Batches under a bar, each counted once its taker has finished with it."""
    with progress_bar(len(rows) if isinstance(rows, Sized) else total, description, unit) as bar:
        for batch in batched(rows, size):
            yield batch
            bar.update(len(batch))

"""All that reaches the terminal. Notes and progress bars go to stderr, so stdout holds results alone."""

import logging
import sys
from typing import Any

from narsim.errors import printable


def _make_printable(record: logging.LogRecord) -> bool:
    record.msg, record.args = printable(record.getMessage()), ()
    return True


log = logging.getLogger("narsim")
log.addFilter(_make_printable)


def show(result: object, end: str = "\n") -> None:
    """Print for a reader. What standard output cannot encode is spelled out, as control codes are."""
    encoding = sys.stdout.encoding or "utf-8"
    sys.stdout.write(printable(f"{result}{end}").encode(encoding, "backslashreplace").decode(encoding))


def progress_bar(total: int, description: str, unit: str) -> Any:
    """A bar that appears once the work has taken a second, and seldom redraws into a log file."""
    from tqdm import tqdm

    interval = 0.2 if sys.stderr.isatty() else 15
    return tqdm(
        total=total, desc=description, unit=unit, delay=1, mininterval=interval, leave=False, file=sys.stderr
    )

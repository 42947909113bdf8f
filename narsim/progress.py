"""Notes and progress bars. Both go to stderr, so that stdout holds results alone."""

import logging
import sys

from tqdm import tqdm

log = logging.getLogger("narsim")


def progress_bar(total: int, description: str, unit: str) -> tqdm:
    """A bar that appears once the work has taken a second, and seldom redraws into a log file."""
    interval = 0.2 if sys.stderr.isatty() else 15
    return tqdm(
        total=total, desc=description, unit=unit, delay=1, mininterval=interval, leave=False, file=sys.stderr
    )

"""Temporary files that do not outlast their run, even a killed one."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock


@contextmanager
def scratch_file(parent: Path | None = None) -> Iterator[Path]:
    """A free path, for a file or folder, in a hidden folder that is locked for as long as its run lives."""
    for leftover in (parent or Path(tempfile.gettempdir())).glob(".narsim-*/content"):
        with suppress(OSError):  # in use, or another user's
            with FileLock(leftover.with_name("lock"), timeout=0):
                shutil.rmtree(leftover) if leftover.is_dir() else leftover.unlink()
            shutil.rmtree(leftover.parent)
    with (
        tempfile.TemporaryDirectory(prefix=".narsim-", dir=parent, ignore_cleanup_errors=True) as folder,
        FileLock(Path(folder, "lock"), thread_local=False),
    ):
        yield Path(folder, "content")

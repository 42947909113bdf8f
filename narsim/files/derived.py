"""Files that narsim derives and keeps, which several processes share and a kill may interrupt."""

import glob
import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

from filelock import FileLock
from xxhash import xxh3_64


def locked(path: Path) -> AbstractContextManager[object]:
    """Keeps other processes and threads from `path`. In a read-only folder there is no writer to wait for."""
    path.parent.mkdir(parents=True, exist_ok=True)
    return FileLock(f"{path}.lock") if os.access(path.parent, os.W_OK) else nullcontext()


@contextmanager
def scratch_folder(destination: Path) -> Iterator[Path]:
    """Beside `destination`, whose lock the caller holds. Those that killed runs left are removed."""
    prefix = f".{destination.name}.tmp-"
    for leftover in destination.parent.glob(f"{glob.escape(prefix)}*"):
        shutil.rmtree(leftover, ignore_errors=True)
    with tempfile.TemporaryDirectory(
        prefix=prefix, dir=destination.parent, ignore_cleanup_errors=True
    ) as name:
        yield Path(name)


def checksum(path: Path) -> str:
    """Quick enough to check hundreds of megabytes on every opening."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxh3_64).hexdigest()

"""Files that narsim derives and keeps, which several processes share."""

import hashlib
import os
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from filelock import FileLock
from xxhash import xxh3_64


def locked(path: Path) -> AbstractContextManager[object]:
    """Keeps other processes and threads from `path`. In a read-only folder there is no writer to wait for."""
    path.parent.mkdir(parents=True, exist_ok=True)
    return FileLock(f"{path}.lock") if os.access(path.parent, os.W_OK) else nullcontext()


def checksum(path: Path) -> str:
    """Quick enough to check hundreds of megabytes on every opening."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxh3_64).hexdigest()

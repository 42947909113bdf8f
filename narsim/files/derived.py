"""For files that narsim derives and keeps: a lock to share them, and digests to tell if they still hold."""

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


def folder_digest(folder: Path) -> str:
    """Changes when a model is saved again, without reading gigabytes to find out."""
    digest = hashlib.sha256()
    for path in sorted(path for path in folder.rglob("*") if path.is_file()):
        size = path.stat().st_size
        digest.update(f"{path.relative_to(folder)}:{size}".encode())
        with path.open("rb") as file:
            for start in range(0, size, 1 << 18):
                file.seek(start)
                digest.update(file.read(1 << 18 if size < 1 << 22 else 1 << 12))
    return digest.hexdigest()[:16]

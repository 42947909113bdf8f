"""The on-disk cache of vectors and scores, which several processes may share."""

import hashlib
import os
import sqlite3
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path
from typing import TypeVar

import numpy as np
from safetensors.numpy import load, save

from narsim.errors import NarSimError
from narsim.files.derived import locked
from narsim.progress import log

Arrays = dict[str, np.ndarray]
Item = TypeVar("Item")
Result = TypeVar("Result")

FILE = "vectors-v1.sqlite"  # a new layout takes a new name; what is here can always be computed again
_SCHEMA = "CREATE TABLE IF NOT EXISTS entries (key BLOB PRIMARY KEY, checksum INTEGER, value BLOB)"
_DATABASE_ERRORS = (sqlite3.Error, UnicodeDecodeError)  # a message may quote a damaged schema's bytes
# Faults of the machine. The statements here are sound, so any other error is damage to the file.
_NOT_DAMAGE = (
    "SQLITE_FULL",
    "SQLITE_IOERR",
    "SQLITE_CANTOPEN",
    "SQLITE_BUSY",
    "SQLITE_LOCKED",
    "SQLITE_PERM",
)


class VectorCache:
    """Arrays by what produced them. An entry that fails its checksum counts as missing."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / FILE

    def get_or_compute(
        self,
        producer: str,
        items: Iterable[Item],
        compute: Callable[[list[Item]], Iterable[Mapping[Item, Arrays]]],
    ) -> dict[Item, Arrays]:
        """Look items up, and store each group of results from `compute(missing)` as it arrives."""
        keys = {item: hashlib.sha256(ascii((producer, item)).encode()).digest() for item in items}
        found = self._transact(lambda database: dict(_look_up(database, keys)))
        if missing := [item for item in keys if item not in found]:
            for results in compute(missing):
                self._store({keys[item]: save(arrays) for item, arrays in results.items()})
                found.update(results)
        return found

    def count(self) -> int:
        if not self.path.exists():
            return 0
        return self._transact(lambda database: database.execute("SELECT count(*) FROM entries").fetchone()[0])

    def clear(self) -> None:
        """It needs no free space."""
        if self.path.exists():
            with self._naming_faults(), locked(self.path):
                self._delete()

    def _store(self, values: dict[bytes, bytes]) -> None:
        if self._read_only():
            _warn_read_only(self.path)
            return
        rows = [(key, zlib.crc32(key + value), value) for key, value in values.items()]
        statement = "INSERT OR REPLACE INTO entries (key, checksum, value) VALUES (?, ?, ?)"
        self._transact(lambda database: database.executemany(statement, rows))

    def _transact(self, work: Callable[[sqlite3.Connection], Result]) -> Result:
        """One transaction. A damaged file is replaced, or counts as empty if it is read-only."""
        with self._naming_faults():
            if self._read_only():
                try:
                    return _transaction(f"{self.path.absolute().as_uri()}?mode=ro", work)
                except _DATABASE_ERRORS:
                    return _transaction(":memory:", work)
            with locked(self.path):
                try:
                    return _transaction(self.path.absolute().as_uri(), work)
                except _DATABASE_ERRORS as error:
                    if getattr(error, "sqlite_errorname", "").startswith(_NOT_DAMAGE):
                        raise
                log.warning("The cache %s was damaged; its vectors will be computed again.", self.path)
                self._delete()
                return _transaction(self.path.absolute().as_uri(), work)

    def _read_only(self) -> bool:
        nearest = next(folder for folder in self.path.absolute().parents if folder.exists())
        return not all(os.access(path, os.W_OK) for path in (nearest, self.path) if path.exists())

    def _delete(self) -> None:
        for suffix in ("-journal", "-wal", "-shm", ""):
            Path(f"{self.path}{suffix}").unlink(missing_ok=True)

    @contextmanager
    def _naming_faults(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            raise NarSimError(f"Cannot use the cache {self.path}: {error}. Set cache.dir=DIR.") from error


def _transaction(uri: str, work: Callable[[sqlite3.Connection], Result]) -> Result:
    with closing(sqlite3.connect(uri, uri=True)) as database, database:
        database.execute("PRAGMA synchronous = OFF")  # checksums catch what a power cut tears
        database.execute(_SCHEMA)
        return work(database)


def _look_up(database: sqlite3.Connection, keys: dict[Item, bytes]) -> Iterator[tuple[Item, Arrays]]:
    for item, key in keys.items():
        query = "SELECT checksum, CAST(value AS BLOB) FROM entries WHERE key = ?"
        row = database.execute(query, (key,)).fetchone()
        if row and row[1] and row[0] == zlib.crc32(key + row[1]):
            yield item, load(row[1])


@cache
def _warn_read_only(path: Path) -> None:
    log.warning("The cache %s is read-only, so new vectors are not kept. Set cache.dir=DIR.", path)

"""The on-disk cache of vectors and scores, which several processes may share."""

import hashlib
import sqlite3
import threading
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TypeVar

import numpy as np
from filelock import FileLock
from safetensors.numpy import load, save

from narsim.errors import NarSimError
from narsim.progress import log

Arrays = dict[str, np.ndarray]
Item = TypeVar("Item")

FILE = "vectors-v1.sqlite"  # a new layout takes a new name; what is here can always be computed again
_SCHEMA = "CREATE TABLE IF NOT EXISTS entries (key BLOB PRIMARY KEY, checksum INTEGER, value BLOB)"
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class VectorCache:
    """Arrays by what produced them. An entry that fails its checksum counts as missing."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / FILE
        self._lock = threading.Lock()

    def get_or_compute(
        self,
        producer: str,
        items: Iterable[Item],
        compute: Callable[[list[Item]], Iterable[Mapping[Item, Arrays]]],
    ) -> dict[Item, Arrays]:
        """Look items up, and store each group of results from `compute(missing)` as it arrives."""
        keys = {item: hashlib.sha256(ascii((producer, item)).encode()).digest() for item in items}
        found: dict[Item, Arrays] = {}
        with self._open() as database:
            for item, key in keys.items():
                query = "SELECT checksum, CAST(value AS BLOB) FROM entries WHERE key = ?"
                row = database.execute(query, (key,)).fetchone()
                if row and row[1] and row[0] == zlib.crc32(key + row[1]):
                    found[item] = load(row[1])
        if missing := [item for item in keys if item not in found]:
            for results in compute(missing):
                values = {keys[item]: save(arrays) for item, arrays in results.items()}
                rows = [(key, zlib.crc32(key + value), value) for key, value in values.items()]
                with self._open() as database:
                    database.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?)", rows)
                found.update(results)
        return found

    def count(self) -> int:
        with self._open() as database:
            return database.execute("SELECT count(*) FROM entries").fetchone()[0]
        return 0

    def clear(self) -> None:
        with self._open() as database:
            database.execute("DELETE FROM entries")
            database.commit()
            database.execute("VACUUM")

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        """One transaction. If the file proves damaged, the transaction is dropped along with the file."""
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self._lock, FileLock(f"{self.path}.lock"):
                try:
                    with closing(self._connect()) as database, database:
                        yield database
                except sqlite3.DatabaseError as error:
                    self._discard_if_damaged(error)
        except (OSError, sqlite3.Error) as error:
            raise NarSimError(f"Cannot use the cache {self.path}: {error}. Set cache.dir=DIR.") from error

    def _connect(self) -> sqlite3.Connection:
        database = sqlite3.connect(self.path)
        try:
            database.execute("PRAGMA synchronous = OFF")  # checksums catch what a power cut tears
            database.execute(_SCHEMA)
        except sqlite3.DatabaseError as error:
            database.close()
            self._discard_if_damaged(error)
            return self._connect()
        return database

    def _discard_if_damaged(self, error: sqlite3.DatabaseError) -> None:
        if error.sqlite_errorcode & 0xFF not in _DAMAGE:
            raise error
        log.warning("The cache %s was damaged; its vectors will be computed again.", self.path)
        self.path.unlink()

"""Paid votes, committed as they arrive. A row is a digest, a model name and numbers: no text, no URL."""

import json
import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from narsim.errors import NarSimError
from narsim.files.atomic import atomic_file
from narsim.files.outputs import write_jsonl
from narsim.judge.replies import Answer, is_answer
from narsim.paths import expand

FORMAT = 1
FILE = "votes.sqlite"
SCHEMA = f"""
    BEGIN;
    CREATE TABLE votes (key TEXT PRIMARY KEY, model TEXT, mode TEXT, answer TEXT) WITHOUT ROWID;
    PRAGMA user_version = {FORMAT};
    COMMIT;
"""


class Vote(NamedTuple):
    key: str
    model: str
    mode: str
    answer: Answer


class VoteStore:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def get(self, key: str, mode: str) -> Answer | None:
        row = self._db.execute("SELECT answer FROM votes WHERE key = ?", (key,)).fetchone()
        return row and _decode(mode, row[0])

    def add(self, votes: Iterable[Vote]) -> int:
        """Store all or none, and count the new ones. A vote that is already here stays as it is."""
        rows = [(*vote[:3], json.dumps(vote.answer)) for vote in votes]
        with self._db:
            return self._db.executemany("INSERT OR IGNORE INTO votes VALUES (?, ?, ?, ?)", rows).rowcount

    def __iter__(self) -> Iterator[Vote]:
        for key, model, mode, answer in self._db.execute("SELECT * FROM votes ORDER BY key"):
            yield Vote(key, model, mode, _decode(mode, answer))

    def __len__(self) -> int:
        return self._db.execute("SELECT count(*) FROM votes").fetchone()[0]


@contextmanager
def open_store(cache_dir: Path, create: bool = True) -> Iterator[VoteStore]:
    """For use on one thread. Without `create`, a missing store reads as an empty one."""
    path = Path(cache_dir) / FILE
    try:
        with closing(_connect(path, create)) as connection:
            yield VoteStore(connection)
    except sqlite3.OperationalError as error:
        raise NarSimError(f"Cannot use the vote store {path}: {error}.") from None
    except sqlite3.DatabaseError as error:
        raise NarSimError(
            f"The vote store {path} is damaged ({error}). It holds paid votes, so it was left alone: "
            "restore it, or move it away and import an export."
        ) from None


def count_votes(cache_dir: Path) -> int:
    with open_store(cache_dir, create=False) as store:
        return len(store)


def export_votes(cache_dir: Path, path: Path) -> int:
    """Write every stored vote as a JSON line, and count them."""
    if expand(path).resolve() == (Path(cache_dir) / FILE).resolve():
        raise NarSimError(f"{path} is the vote store itself. Export to another file.")
    with open_store(cache_dir, create=False) as store:
        votes = list(store)
    with atomic_file(path) as file:
        for vote in votes:
            write_jsonl(file, {"format": FORMAT, **vote._asdict()})
    return len(votes)


def import_votes(cache_dir: Path, path: Path) -> int:
    """Add an export's votes, and count those that were new. One bad line imports nothing."""
    try:
        lines = expand(path).read_bytes().splitlines()
    except OSError as error:
        raise NarSimError(f"Cannot read {path}: {error.strerror}.") from None
    votes = [_parse(line, f"{path}, line {n}") for n, line in enumerate(lines, 1) if line.strip()]
    with open_store(cache_dir) as store:
        return store.add(votes)


def _connect(path: Path, create: bool) -> sqlite3.Connection:
    try:
        if not create and not path.exists():
            return _prepare(sqlite3.connect(":memory:"), path)
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{path}.lock"):  # SQLite does not wait its turn to change the journal mode
            return _prepare(sqlite3.connect(path, timeout=60), path)
    except OSError as error:
        raise NarSimError(f"Cannot use the vote store {path}: {error.strerror}.") from None


def _prepare(db: sqlite3.Connection, path: Path) -> sqlite3.Connection:
    version = db.execute("PRAGMA user_version").fetchone()[0]
    if version == 0 and not db.execute("SELECT 1 FROM sqlite_master").fetchone():
        db.execute("PRAGMA journal_mode = WAL")
        db.executescript(SCHEMA)
    elif version != FORMAT:
        db.close()
        raise NarSimError(f"{path} has format {version}, and this narsim reads votes of format {FORMAT}.")
    db.execute("PRAGMA synchronous = NORMAL")  # a commit outlives the process without waiting for the disk
    return db


def _decode(mode: str, text: str) -> Answer:
    try:
        answer = json.loads(text)
    except (ValueError, TypeError):
        answer = None
    if not is_answer(mode, answer):
        raise sqlite3.DatabaseError("a row is not a vote")
    return tuple(answer)


def _parse(line: bytes, where: str) -> Vote:
    try:
        row = json.loads(line)
        if type(row["format"]) is int and row["format"] > FORMAT:
            raise NarSimError(f"{where}: votes of format {row['format']} need a newer narsim.")
        key, model, mode, answer = (row[name] for name in Vote._fields)
        named = re.fullmatch("[0-9a-f]{64}", key) and str.isprintable(model)
        if row["format"] == FORMAT and named and is_answer(mode, answer):
            return Vote(key, model, mode, tuple(answer))
    except (ValueError, TypeError, KeyError, RecursionError):
        pass
    raise NarSimError(f"{where}: not a vote as `narsim votes export=FILE` writes them. Nothing was imported.")

"""Paid answers, committed as they arrive. A row is a digest, two names and the answer: no prompt, no URL."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from narsim.errors import NarSimError
from narsim.llm.chat import Answer, Form

FORMAT = 1  # of the file; each form has a version for its answers
FILE = "votes.sqlite"
TABLE = "CREATE TABLE votes (key TEXT PRIMARY KEY, model TEXT, mode TEXT, answer TEXT) WITHOUT ROWID"
SCHEMA = f"""
    BEGIN;
    {TABLE};
    PRAGMA user_version = {FORMAT};
    COMMIT;
"""
_DAMAGE = ("SQLITE_ERROR", "")  # the statements are sound, so only damage brings these about


class Stored(NamedTuple):
    key: str
    model: str
    form: Form
    answer: Answer


class AnswerStore:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def get(self, key: str, form: Form) -> Answer | None:
        row = self._db.execute("SELECT answer FROM votes WHERE key = ?", (key,)).fetchone()
        return row and _decode(form, row[0])

    def add(self, answers: Iterable[Stored]) -> int:
        """Store all or none, and count the new ones. An answer that is already here stays as it is."""
        rows = [(key, model, form.name, _encode(form, answer)) for key, model, form, answer in answers]
        with self._db:
            return self._db.executemany("INSERT OR IGNORE INTO votes VALUES (?, ?, ?, ?)", rows).rowcount

    def all(self, forms: Mapping[str, Form]) -> Iterator[Stored]:
        for key, model, name, answer in self._db.execute("SELECT * FROM votes ORDER BY key"):
            if name not in forms:
                raise NarSimError(
                    f"The vote store holds a kind of answer, {name!r}, that needs a newer narsim."
                )
            yield Stored(key, model, forms[name], _decode(forms[name], answer))

    def __len__(self) -> int:
        return self._db.execute("SELECT count(*) FROM votes").fetchone()[0]


@contextmanager
def open_store(cache_dir: Path, create: bool = True) -> Iterator[AnswerStore]:
    """For use on one thread. Without `create`, a missing store reads as an empty one."""
    path = Path(cache_dir) / FILE
    try:
        with closing(_connect(path, create)) as connection:
            yield AnswerStore(connection)
    except sqlite3.DatabaseError as error:
        if (
            isinstance(error, sqlite3.OperationalError)
            and getattr(error, "sqlite_errorname", "") not in _DAMAGE
        ):
            raise NarSimError(f"Cannot use the vote store {path}: {error}.") from None
        raise NarSimError(
            f"The vote store {path} is damaged ({error}). It holds paid answers, so it was left alone: "
            "restore it, or move it away and import an export."
        ) from None


def count_answers(cache_dir: Path) -> int:
    with open_store(cache_dir, create=False) as store:
        return len(store)


def _connect(path: Path, create: bool) -> sqlite3.Connection:
    try:
        if not create and not path.exists():
            return _prepare(sqlite3.connect(":memory:"), path)
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{path}.lock"):  # SQLite does not wait its turn to change the journal mode
            return _prepare(sqlite3.connect(path, timeout=60), path)
    except OSError as error:
        raise NarSimError(f"Cannot use the vote store {path}: {error.strerror}.") from None
    except UnicodeDecodeError:  # SQLite's own message quotes the damaged bytes
        raise sqlite3.DatabaseError("malformed database schema") from None


def _prepare(db: sqlite3.Connection, path: Path) -> sqlite3.Connection:
    version = db.execute("PRAGMA user_version").fetchone()[0]
    if version == 0 and not db.execute("SELECT 1 FROM sqlite_master").fetchone():
        db.execute("PRAGMA journal_mode = WAL")
        db.executescript(SCHEMA)
    elif version != FORMAT:
        db.close()
        raise NarSimError(f"{path} has format {version}, and this narsim reads votes of format {FORMAT}.")
    elif (TABLE,) not in db.execute("SELECT sql FROM sqlite_master").fetchall():
        db.close()
        raise sqlite3.DatabaseError("its table is not that of votes")
    db.execute("PRAGMA synchronous = NORMAL")  # a commit outlives the process without waiting for the disk
    return db


def _encode(form: Form, answer: Answer) -> str:
    """Answers of format 1 stand bare. Later ones carry their format."""
    return json.dumps(answer if form.format == 1 else {"format": form.format, "answer": answer})


def _decode(form: Form, text: str) -> Answer:
    with suppress(ValueError, TypeError, KeyError):
        row = json.loads(text)
        version, answer = (row["format"], row["answer"]) if isinstance(row, dict) else (1, row)
        if version > form.format:
            raise NarSimError(f"The vote store holds answers of format {version}, which need a newer narsim.")
        if version == form.format and form.is_answer(answer):
            return answer
    raise sqlite3.DatabaseError("a row is not an answer")

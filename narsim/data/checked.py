"""Rows that are checked whole before any work starts, and then streamed as often as needed."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, Generic, TypeVar

from narsim.data.cautions import Cautions
from narsim.errors import NarSimError
from narsim.files.columns import Columns
from narsim.files.formats import file_rows
from narsim.files.object_rows import object_rows
from narsim.files.rows import Row
from narsim.files.source import Source
from narsim.progress import log

T = TypeVar("T")
_LISTED = 5
_GIVE_UP = 1000


def is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def each_source(given: Any) -> list[Any]:
    """The members of a list of paths and data frames, with no path twice. Anything else is one source."""
    if isinstance(given, list | tuple) and all(
        is_path(one) or hasattr(type(one), "columns") for one in given
    ):
        return list({one if is_path(one) else id(one): one for one in given}.values())
    return [given]


class CheckedFile(ABC, Generic[T]):
    """The records of a file, `-` or a Python object. A subclass says what a row becomes."""

    noun = "Row"  # what messages call a row of a Python object

    def __init__(self, source: Any, columns: Columns, skip_bad: bool = False) -> None:
        self.columns, self.skipped, self._length = columns, 0, 0
        self.name, self._rows = self.open(source)
        self._check(skip_bad)
        if not self._length and (is_path(source) or isinstance(source, Source)):
            raise NarSimError(f"{self.name}: is empty: it has no rows of data")

    @abstractmethod
    def parse(self, row: Row) -> T:
        """The row's record. A NarSimError marks the row as bad."""

    def stories(self, record: T) -> Sequence[str]:
        """The texts to warn about."""
        return ()

    def open(self, source: Any) -> tuple[str, Callable[[], Iterable[Row]]]:
        """A name for messages, and a function that gives the rows afresh."""
        if is_path(source):
            source = Source.open(source)
        if isinstance(source, Source):
            return source.name, partial(file_rows, source, self.columns)
        return f"the {type(source).__name__}", list(object_rows(source, self.columns, self.noun)).copy

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[T]:
        count = 0
        for _, record in self._records():
            if not isinstance(record, NarSimError):
                count += 1
                if count > self._length:
                    break
                yield record
        if count != self._length:
            raise NarSimError(f"{self.name}: changed while it was being read; run again")

    def _records(self) -> Iterator[tuple[Row, T | NarSimError]]:
        for row in self._rows():
            try:
                yield row, NarSimError(row.fault) if row.fault else self.parse(row)
            except NarSimError as error:
                yield row, error

    def _check(self, skip_bad: bool) -> None:
        faults: list[tuple[str, str]] = []
        cautions = Cautions()
        try:
            for row, record in self._records():
                if isinstance(record, NarSimError):
                    self.skipped += 1
                    if len(faults) < _LISTED:
                        faults.append((row.origin, str(record)))
                    if self.skipped == _GIVE_UP and not skip_bad:
                        break
                    continue
                self._length += 1
                cautions.see(row, self.stories(record))
        except NarSimError as error:
            raise NarSimError("\n".join([*_listing(faults), str(error)])) from None

        if faults and not (skip_bad and self._length):
            lines = _listing(faults)
            if self.skipped > len(faults):
                at_least = "at least " if self.skipped == _GIVE_UP else ""
                lines.append(f"{self.name} has {at_least}{self.skipped:,} bad rows in all")
            raise NarSimError("\n".join(lines))
        if faults:
            total = self.skipped + self._length
            summary = f"Skipped {self.skipped:,} of the {total:,} rows of {self.name} as bad:"
            log.warning("\n".join([summary, *_listing(faults)]))
        cautions.report()


def _listing(faults: list[tuple[str, str]]) -> list[str]:
    """One line for each row. Long advice is given once."""
    return [
        f"{origin}: {'the same' if i and len(cause) > 80 and cause == faults[i - 1][1] else cause}"
        for i, (origin, cause) in enumerate(faults)
    ]

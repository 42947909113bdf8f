"""A file that is checked whole before any work starts, and then streamed as often as needed."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Generic, TypeVar

from narsim.data.cleaning import is_english
from narsim.errors import NarSimError
from narsim.files.source import Row
from narsim.progress import log

T = TypeVar("T")
_LISTED = 5
_GIVE_UP = 1000


class CheckedFile(ABC, Generic[T]):
    """Subclasses say where rows come from and what they become."""

    def __init__(self, name: str, skip_bad: bool = False) -> None:
        self.name = name
        self.skipped = 0
        self._length = 0
        self._check(skip_bad)

    @abstractmethod
    def _rows(self) -> Iterator[Row]: ...

    @abstractmethod
    def _parse(self, row: Row) -> T: ...

    def _stories(self, record: T) -> Sequence[str]:
        return ()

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

    def _records(self) -> Iterator[tuple[str, T | NarSimError]]:
        for row in self._rows():
            try:
                yield row.origin, NarSimError(row.fault) if row.fault else self._parse(row)
            except NarSimError as error:
                yield row.origin, error

    def _check(self, skip_bad: bool) -> None:
        faults: list[tuple[str, str]] = []
        foreign, first_foreign = 0, ""
        try:
            for origin, record in self._records():
                if isinstance(record, NarSimError):
                    self.skipped += 1
                    if len(faults) < _LISTED:
                        faults.append((origin, str(record)))
                    if self.skipped == _GIVE_UP and not skip_bad:
                        break
                    continue
                self._length += 1
                if not all(map(is_english, self._stories(record))):
                    foreign, first_foreign = foreign + 1, first_foreign or origin
        except NarSimError as error:
            raise NarSimError("\n".join([*_listing(faults), str(error)])) from None

        if faults and not (skip_bad and self._length):
            lines = _listing(faults)
            if self.skipped > len(faults):
                at_least = "at least " if self.skipped == _GIVE_UP else ""
                lines.append(f"{self.name} has {at_least}{self.skipped:,} bad rows in all")
            raise NarSimError("\n".join(lines))
        if not self._length:
            raise NarSimError(f"{self.name}: is empty: it has no rows of data")
        if faults:
            total = self.skipped + self._length
            summary = f"Skipped {self.skipped:,} of the {total:,} rows of {self.name} as bad:"
            log.warning("\n".join([summary, *_listing(faults)]))
        if foreign:
            log.warning(
                f"{first_foreign}: the text is not English ({foreign:,} of {self._length:,} rows). "
                "narsim is built for English, so do not trust its answers on them."
            )


def _listing(faults: list[tuple[str, str]]) -> list[str]:
    """One line for each row. Long advice is given once."""
    return [
        f"{origin}: {'the same' if i and len(cause) > 80 and cause == faults[i - 1][1] else cause}"
        for i, (origin, cause) in enumerate(faults)
    ]

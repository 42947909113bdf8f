"""Where a table's header is, in CSV, TSV or a spreadsheet, and what to do without one."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from narsim.errors import NarSimError, brief
from narsim.files import limits
from narsim.files.columns import Columns
from narsim.files.rows import is_blank
from narsim.files.source import Source

Records = Iterable[tuple[int, Sequence[Any]]]  # each row's line and cells


@dataclass(frozen=True)
class Header:
    line: int
    names: tuple[str, ...]
    recognised: int = 0
    hides_prose: bool = False  # it, or a row above it, could be data

    @property
    def rank(self) -> tuple[int, bool]:
        """A title may be a column's name too, but it stands alone."""
        return self.recognised, sum(map(bool, self.names)) > 1

    def check(self, columns: Columns, source: Source, origin: str) -> None:
        try:
            columns.find(self.names)
        except NarSimError as error:
            raise NarSimError(f"{origin}: {error}") from None
        if self.hides_prose:
            source.warn(origin, "this is taken for the header, so the text in it and above it is left out.")

    def precedes(self, line: int, cells: Sequence[Any]) -> bool:
        """Whether this is a row of data: below the header, not blank, and not the header again."""
        return line > self.line and not all(map(is_blank, cells)) and _names(cells) != self.names


def find_header(records: Records, columns: Columns) -> Header | None:
    """The likeliest of the first rows; None if they are all blank."""
    rows = [replace(row, recognised=columns.recognised(row.names)) for row in _first_rows(records)]
    if not rows:
        return None
    first = max(range(len(rows)), key=lambda i: rows[i].recognised)
    header = max(rows[first : first + 2], key=lambda header: header.rank)
    return replace(header, hides_prose=any(_has_prose(row) for row in rows if row.line <= header.line))


def is_sound(header: Header, columns: Columns) -> bool:
    """Whether it has the columns. A number among the data is not the name of a numbered column."""
    return columns.fit(header.names) and not (columns.numbered and _has_prose(header))


def without_header(records: Records, columns: Columns, place: str) -> Header | None:
    """Numbers for names, if the user numbered the columns. Otherwise a table of prose alone is refused."""
    rows = _first_rows(records)
    if not rows:
        return None
    first, origin = rows[0], f"{place} {rows[0].line}"
    if columns.numbered:
        numbers = tuple(str(n) for n in range(1, len(first.names) + 1))
        header = Header(first.line - 1, numbers)
        for role in columns.required:
            for i in columns.matches(role, numbers):
                words, *below = (len("".join(row.names[i : i + 1]).split()) for row in rows)
                if words < 3 and not _has_prose(first) and below and min(below) > words:
                    raise NarSimError(
                        f"{origin}: this looks like a header; name the column, "
                        f"as in columns.{role.setting}={brief(first.names[i])}"
                    )
        return header
    settings = [role.setting for role in columns.required if role.setting]
    if settings and all(map(_has_prose, rows[:3])):
        prose = [n for n, cell in enumerate(first.names, 1) if _is_prose(cell)]
        advice = " ".join(f"columns.{name}={n}" for name, n in zip(settings, prose + ["N"] * 9, strict=False))
        whole = ", which reads each line whole" if len(first.names) == len(settings) == 1 else ""
        raise NarSimError(f"{origin}: the header is missing. Add one, or number the columns: {advice}{whole}")
    return None


def _first_rows(records: Records) -> list[Header]:
    filled = (Header(line, _names(cells)) for line, cells in records if not all(map(is_blank, cells)))
    return list(islice(filled, limits.HEADER_ROWS))


def _names(cells: Sequence[Any]) -> tuple[str, ...]:
    return tuple("" if cell is None else str(cell).strip() for cell in cells)


def _has_prose(row: Header) -> bool:
    return any(map(_is_prose, row.names))


def _is_prose(cell: str) -> bool:
    return cell.count(" ") >= (1 if cell.endswith((".", "!", '."')) else 9)

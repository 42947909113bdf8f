"""Rows from CSV and TSV, and the search for a header that they share with spreadsheets."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from narsim.errors import NarSimError
from narsim.files import limits
from narsim.files.columns import Columns
from narsim.files.rows import Row, is_blank
from narsim.files.source import BAD_BYTES, UNDECODED, Source

_DELIMITERS = ",;\t|"
_NO_DELIMITER = "\ud800"  # which no decoded text holds
_OPEN_QUOTE = "the row is cut off, or a quote that opens in it is never closed"
_STRAY_QUOTE = 'a quoted cell goes on after its closing quote; write a quote inside one as ""'


@dataclass(frozen=True)
class Header:
    line: int
    names: tuple[str, ...]
    recognised: int

    @property
    def rank(self) -> tuple[int, bool]:
        """A title may be a column's name too, but it stands alone."""
        return self.recognised, sum(map(bool, self.names)) > 1

    def check(self, columns: Columns, origin: str) -> None:
        try:
            columns.find(self.names)
        except NarSimError as error:
            raise NarSimError(f"{origin}: {error}") from None

    def precedes(self, line: int, cells: Sequence[Any]) -> bool:
        """Whether this is a row of data: below the header, not blank, and not the header again."""
        return line > self.line and not all(map(is_blank, cells)) and _names(cells) != self.names


def _names(cells: Sequence[Any]) -> tuple[str, ...]:
    return tuple("" if cell is None else str(cell).strip() for cell in cells)


def find_header(records: Iterable[tuple[int, Sequence[Any]]], columns: Columns) -> Header | None:
    """The likeliest of the first rows; None if they are all blank."""
    filled = ((line, _names(cells)) for line, cells in records if not all(map(is_blank, cells)))
    rows = [
        Header(line, names, columns.recognised(names)) for line, names in islice(filled, limits.HEADER_ROWS)
    ]
    if not rows:
        return None
    first = max(range(len(rows)), key=lambda i: rows[i].recognised)
    return max(rows[first : first + 2], key=lambda header: header.rank)


def delimited_rows(source: Source, columns: Columns) -> Iterator[Row]:
    headers = {}
    for delimiter in _DELIMITERS:
        lines = enumerate(source.lines(), 1)
        if header := find_header(((n, _split(line, delimiter)) for n, line in lines), columns):
            headers[delimiter] = header
    if not headers:
        return
    delimiter, header = max(
        headers.items(), key=lambda item: (item[1].rank, -item[1].line, len(item[1].names))
    )
    header.check(columns, source.at(header.line))
    if len(header.names) == 1:
        delimiter = _NO_DELIMITER
    # Scripts often write TSV, or one story to a line, with no quoting: a quote is then part of the story.
    quoted = delimiter not in ("\t", _NO_DELIMITER) or _is_quoted(source, header.line, delimiter)
    named = max(i for i, name in enumerate(header.names, 1) if name)
    widest = 0
    for line, cells, fault in _records(source, header.line, delimiter, quoted):
        if not fault and not header.precedes(line, cells):
            continue
        widest = widest or max(len(header.names), len(cells))  # some programs end each row with a delimiter
        count = f"the row has {len(cells)} of the header's {named} cells"
        if not fault and len(cells) < named:
            fault = f"{count}: it is cut off, or a story with a line break lacks its quotes"
        if not fault and (len(cells) > widest or any(map(str.strip, cells[len(header.names) :]))):
            fault = f"the row has more cells than the header; quote any story that holds {delimiter!r}"
        yield Row(source.at(line), header.names, cells, fault)


def _split(line: str, delimiter: str) -> list[str]:
    """One line alone, so that a stray quote in a title cannot swallow the header."""
    return next(csv.reader([line[:100_000]], delimiter=delimiter, skipinitialspace=True), [])[
        : limits.COLUMNS
    ]


def _is_quoted(source: Source, start: int, delimiter: str) -> bool:
    """False if the quotes make no sense as CSV's, and no cell shows CSV's doubled quote."""
    stray = any(_STRAY_QUOTE in (fault or "") for *_, fault in _records(source, start, delimiter, True))
    return not stray or any('""' in line for line in source.lines())


def _records(
    source: Source, start: int, delimiter: str, quoted: bool
) -> Iterator[tuple[int, list[str], str | None]]:
    """Each record after line `start`, with the line that it begins on and its fault."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.ROW_CHARACTERS))
    first, size = start + 1, 0

    def lines() -> Iterator[str]:
        nonlocal size
        for line in islice(source.lines(), start, None):
            size += len(line)
            if size > limits.ROW_CHARACTERS:
                raise NarSimError(f"{source.at(first)}: {limits.ROW_TOO_LONG}; is a quote left open?")
            yield line

    reader = csv.reader(
        lines(),
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )
    while True:
        first, size = start + reader.line_num + 1, 0
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            fault, last = (
                _OPEN_QUOTE if "end of data" in str(error) else _STRAY_QUOTE,
                start + reader.line_num,
            )
            yield first, [], fault if last == first else f"{fault} (read up to line {last})"
        else:
            yield first, cells, BAD_BYTES if UNDECODED.search("".join(cells)) else None

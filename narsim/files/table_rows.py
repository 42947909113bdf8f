"""Rows from CSV, TSV, and text with one cell to a line."""

import csv
from collections.abc import Iterator
from itertools import islice

from narsim.files import limits
from narsim.files.columns import Columns
from narsim.files.delimited import NO_DELIMITER, Delimited
from narsim.files.formulas import unescaped
from narsim.files.headers import Header, find_header, is_sound, without_header
from narsim.files.rows import Row
from narsim.files.source import Source

_DELIMITERS = ",;\t|"
_JOINED = (
    "quotes join several lines into this one row. If they are rows of their own, remove the first quote."
)


def delimited_rows(source: Source, columns: Columns) -> Iterator[Row]:
    if not (layout := _layout(source, columns)):
        return
    header, table = layout
    named = max(i for i, name in enumerate(header.names, 1) if name)
    widest = 0
    for record in table:
        origin, cells, fault = source.at(record.line), record.cells, record.fault
        if not fault and not header.precedes(record.line, cells):
            if record.lines[0].strip() == '""':
                source.warn(origin, "the row is empty, and is left out.")
            continue
        widest = widest or max(len(header.names), len(cells))  # some programs end each row with a delimiter
        if not fault and len(cells) < named:
            count = f"the row has {len(cells)} of the header's {named} cells"
            fault = f"{count}: it is cut off, or a cell with a line break lacks its quotes"
        if not fault and (len(cells) > widest or any(map(str.strip, cells[len(header.names) :]))):
            fault = f"the row has more cells than the header; quote any cell that holds {table.delimiter!r}"
        if not fault and table.swallows_rows(record, named):
            source.warn(origin, _JOINED)
        yield Row(origin, header.names, list(map(unescaped, cells)), fault)


def _layout(source: Source, columns: Columns) -> tuple[Header, Delimited] | None:
    headers = {}
    for delimiter in _DELIMITERS:
        if header := find_header(enumerate((_split(line, delimiter) for line in source.lines()), 1), columns):
            headers[delimiter] = header
    if not headers:
        return None
    delimiter, header = max(headers.items(), key=lambda it: (it[1].rank, -it[1].line, len(it[1].names)))
    if not is_sound(header, columns):
        table = _headerless(source)
        records = ((record.line, record.cells) for record in table)
        if numbers := without_header(records, columns, f"{source.name}, line"):
            numbers.check(columns, source, source.at(numbers.line + 1))
            return numbers, table
    header.check(columns, source, source.at(header.line))
    width = len(header.names)
    return header, Delimited(source, delimiter if width > 1 else NO_DELIMITER, header.line).as_written(width)


def _split(line: str, delimiter: str) -> list[str]:
    """One line alone, so that a stray quote in a title cannot swallow the header."""
    cells = next(csv.reader([line[:100_000]], delimiter=delimiter, skipinitialspace=True), [])
    return cells[: limits.COLUMNS]


def _headerless(source: Source) -> Delimited:
    """The delimiter is one that parts most of the first rows alike, and has no space after it as in prose."""
    line = next(filter(str.strip, source.lines()))
    for delimiter in "\t|;,":
        table = Delimited(source, delimiter).as_written(line.count(delimiter) + 1)
        records = list(islice((record for record in table if record.cells), limits.HEADER_ROWS))
        width = len(records[0].cells) if records else 0
        if width > 1 and sum(len(record.cells) == width for record in records) * 2 > len(records):
            first = next(csv.reader(records[0].lines, delimiter=delimiter))
            if delimiter in "\t|" or not any(cell.startswith(" ") for cell in first[1:]):
                return table
    if source.suffix in (".csv", ".tsv"):
        return Delimited(source, NO_DELIMITER).as_written(1)
    return Delimited(source, NO_DELIMITER, quoted=False)

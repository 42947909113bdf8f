"""The records of CSV or TSV text, and whether a quote in it is syntax or part of a cell."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple, Self

from narsim.errors import NarSimError
from narsim.files import limits
from narsim.files.source import BAD_BYTES, UNDECODED, Source

NO_DELIMITER = "\ud800"  # which no decoded text holds
_OPEN_QUOTE = "the row is cut off, or a quote that opens in it is never closed"
_STRAY_QUOTE = 'a quoted cell goes on after its closing quote; write a quote inside one as ""'


class Record(NamedTuple):
    line: int
    lines: list[str]
    cells: list[str]
    fault: str | None


@dataclass(frozen=True)
class Delimited:
    """The text of `source` after line `start`."""

    source: Source
    delimiter: str
    start: int = 0
    quoted: bool = True

    def __iter__(self) -> Iterator[Record]:
        csv.field_size_limit(max(csv.field_size_limit(), limits.ROW_CHARACTERS))
        first, size = 0, 0
        taken: list[str] = []

        def lines() -> Iterator[str]:
            nonlocal size
            for line in self._lines():
                taken.append(line)
                if (size := size + len(line)) > limits.ROW_CHARACTERS:
                    raise NarSimError(
                        f"{self.source.at(first)}: {limits.ROW_TOO_LONG}; is a quote left open?"
                    )
                yield line

        quotechar = '"' if self.quoted else None
        reader = csv.reader(
            lines(), delimiter=self.delimiter, quotechar=quotechar, skipinitialspace=True, strict=True
        )
        while True:
            first, size, taken = self.start + reader.line_num + 1, 0, []
            try:
                cells = next(reader)
            except StopIteration:
                return
            except csv.Error as error:
                fault = _OPEN_QUOTE if "end of data" in str(error) else _STRAY_QUOTE
                reach = f" (read up to line {first + len(taken) - 1})" if taken[1:] else ""
                yield Record(first, taken, [], fault + reach)
            else:
                yield Record(first, taken, cells, BAD_BYTES if UNDECODED.search("".join(cells)) else None)

    def as_written(self, width: int) -> Self:
        """Scripts often write `width` cells to a line with no quoting. A quote is then part of a cell."""
        lines_are_rows = width > 1 and all(
            self._is_row(line, width) for line in self._lines() if line.strip()
        )
        suspects = (one for one in self if self.delimiter == "\t" or not one.fault)
        if lines_are_rows and any(self.swallows_rows(record, width) for record in suspects):
            return replace(self, quoted=False)
        stray = self.delimiter in ("\t", NO_DELIMITER) and any(_STRAY_QUOTE in str(one.fault) for one in self)
        return replace(self, quoted=not stray or any('""' in line for line in self.source.lines()))

    def swallows_rows(self, record: Record, width: int) -> bool:
        """Whether several of the lines that its quotes join could each be a row."""
        first, *rest = record.lines
        if not rest or width == 1:
            return bool(rest) and '""' not in "".join(record.lines)
        if not first.startswith(self.delimiter):
            rest = [line.lstrip() for line in rest]  # a tab may indent a paragraph
        unlike_prose = r'(?!\s|""|\d{3}\b(?![,.]))' if self.delimiter in ",;" else ""
        between_cells = re.compile(re.escape(self.delimiter) + unlike_prose)
        return sum(len(between_cells.findall(line)) >= width - 1 for line in [first, *rest]) > 1

    def _is_row(self, line: str, width: int) -> bool:
        cells = line.split(self.delimiter)
        return len(cells) >= width and not any(map(str.strip, cells[width:]))

    def _lines(self) -> Iterator[str]:
        return islice(self.source.lines(), self.start, None)

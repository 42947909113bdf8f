"""Rows from an Excel workbook."""

import datetime
import re
import warnings
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from narsim.errors import NarSimError
from narsim.files import limits
from narsim.files.columns import Columns
from narsim.files.headers import find_header, is_sound, without_header
from narsim.files.rows import Row
from narsim.files.source import Source, unpacking

WORKBOOK = "[Content_Types].xml"  # the member that tells a workbook from another zip
_ESCAPE = re.compile(r"_x(00[01][0-9A-Fa-f]|005F)_")  # how Excel stores codes such as a carriage return


def xlsx_rows(source: Source, columns: Columns) -> Iterator[Row]:
    """The rows of the one visible sheet that has the columns."""
    from openpyxl import load_workbook

    warnings.filterwarnings("ignore", module=r"openpyxl\.")  # about styles and the like
    with source.path.open("rb") as file, unpacking(source.name, "xlsx"):
        workbook = load_workbook(file, read_only=True, data_only=True, keep_links=False)
        with closing(workbook):
            sheets = [
                (sheet, header)
                for sheet in workbook.worksheets
                if sheet.sheet_state == "visible" and (header := find_header(_records(sheet), columns))
            ]
            if not sheets:
                return
            sheet, header = max(sheets, key=lambda pair: (columns.fit(pair[1].names), pair[1].recognised))
            place = source.name if len(sheets) == 1 else f"{source.name}, sheet {sheet.title!r}"
            rivals = [repr(other.title) for other, found in sheets if is_sound(found, columns)]
            if not is_sound(header, columns):
                header = without_header(_records(sheet), columns, f"{place}, row") or header
                rivals = [repr(other.title) for other, _ in sheets]
            header.check(columns, source, f"{place}, row {max(header.line, 1)}")
            if len(rivals) > 1:
                raise NarSimError(
                    f"{source.name}: the sheets {' and '.join(rivals[:3])} each have the columns; "
                    "hide the others, or save one as its own file"
                )
            for number, cells in _records(sheet):
                if header.precedes(number, cells):
                    yield Row(f"{place}, row {number}", header.names, cells)


def _records(sheet: Any) -> Iterator[tuple[int, list[Any]]]:
    sheet.reset_dimensions()  # some programs state them wrongly, which would drop rows
    for number, cells in enumerate(sheet.iter_rows(values_only=True), 1):
        if number > limits.SHEET_ROWS:
            raise ValueError("it has more rows than a sheet can")
        yield number, [_plain(cell) for cell in cells]


def _plain(cell: Any) -> Any:
    """A value that JSON can hold."""
    if isinstance(cell, str):
        return _ESCAPE.sub(lambda match: chr(int(match[1], 16)), cell)
    return str(cell) if isinstance(cell, datetime.date | datetime.time | datetime.timedelta) else cell

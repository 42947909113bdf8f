"""A header and rows of cells, as CSV, TSV, xlsx or HTML. Text stays text in each."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import IO, Any

from narsim.errors import NarSimError
from narsim.files import limits
from narsim.files.formulas import escaped, is_formula
from narsim.progress import log

Cell = str | int | float | bool | None
Cells = Iterable[Sequence[Cell]]

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f]|_(?=x[0-9A-Fa-f]{4}_)|[\ufffe\uffff]")  # Excel spells these out
_PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>{{ title }}</title>
<style>
:root { color-scheme: light dark; font: 15px/1.4 system-ui, sans-serif }
table { border-collapse: collapse }
th, td { padding: .4em .7em; border-bottom: 1px solid #8886; text-align: left; vertical-align: top }
th { position: sticky; top: 0; background: Canvas }
td div { width: max-content; max-width: 34em; max-height: 10em; overflow: auto; white-space: pre-line }
</style>
<table><thead><tr>{% for name in header %}<th>{{ name }}</th>{% endfor %}</tr></thead><tbody>
{% for row in rows %}<tr>{% for cell in row %}<td><div>{{ cell }}</div></td>{% endfor %}</tr>
{% endfor %}</tbody></table></html>
"""


def cell_of(value: Any) -> Cell:
    """A list is joined: words with semicolons, and longer items a line each."""
    if isinstance(value, list):
        items = [json.dumps(x, default=str) if isinstance(x, list | dict) else _text(x) for x in value]
        value = ("\n" if any(" " in item for item in items) else "; ").join(items)
    if value is None or isinstance(value, int | float):
        return None if value != value else value
    return str(value).encode("utf-8", "backslashreplace").decode()


def _text(cell: Any) -> str:
    return "" if cell is None else str(cell).lower() if isinstance(cell, bool) else str(cell)


def _write_delimited(file: IO[bytes], name: str, header: Sequence[str], rows: Cells, delimiter: str) -> None:
    text = io.TextIOWrapper(file, "utf-8-sig", newline="")  # without the mark, Excel garbles accents
    writer = csv.writer(text, delimiter=delimiter)
    writer.writerow(map(escaped, header))
    writer.writerows([escaped(x) if isinstance(x, str) else _text(x) for x in row] for row in rows)
    text.detach()


def _write_xlsx(file: IO[bytes], name: str, header: Sequence[str], rows: Cells) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.utils import get_column_letter

    workbook = Workbook(write_only=True)
    sheet, cut = workbook.create_sheet("narsim"), list[str]()
    sheet.freeze_panes = "A2"
    for number, column in enumerate(header, 1):
        sheet.column_dimensions[get_column_letter(number)].width = max(18, len(column) + 2)

    def cell(value: Cell, row: int, column: str) -> Any:
        if not isinstance(value, str) and not (isinstance(value, int) and abs(value) >= 10**15):
            return value  # a longer whole number, such as an id, would lose its last digits
        text = _CONTROL.sub(lambda match: f"_x{ord(match[0]):04X}_", str(value))
        if not fits_excel(text):
            cut.append(f"row {row}, column {column}")
            text = text.encode("utf-16-le")[: 2 * limits.CELL_CHARACTERS].decode("utf-16-le", "ignore")
        made = WriteOnlyCell(sheet, text)
        made.data_type = "s"
        if is_formula(text):
            made.quotePrefix = True  # so that it stays text when someone edits the cell
        return made

    try:
        sheet.append([cell(column, 1, column) for column in header])
        for number, row in enumerate(rows, 2):
            if number > limits.SHEET_ROWS:
                raise NarSimError(f"{name}: a sheet holds {limits.SHEET_ROWS:,} rows; name a .csv file")
            sheet.append([cell(value, number, column) for value, column in zip(row, header, strict=True)])
    finally:
        workbook.save(file)  # which also removes the sheet's own temporary file
    if cut:
        limit = f"Excel's limit of {limits.CELL_CHARACTERS:,} characters"
        log.warning(f"{name}, {cut[0]}: cut to {limit} ({len(cut)} in all). CSV and JSONL keep it whole.")


def fits_excel(text: str) -> bool:
    return len(text.encode("utf-16-le", "replace")) <= 2 * limits.CELL_CHARACTERS


def _write_html(file: IO[bytes], name: str, header: Sequence[str], rows: Cells) -> None:
    from jinja2 import Template

    shown = ([_text(round(x, 3) if isinstance(x, float) else x) for x in row] for row in rows)
    parts = Template(_PAGE, autoescape=True).generate(title=Path(name).stem, header=header, rows=shown)
    file.writelines(part.encode(errors="replace") for part in parts)


TABLE_WRITERS: dict[str, Callable[[IO[bytes], str, Sequence[str], Cells], None]] = {
    ".csv": partial(_write_delimited, delimiter=","),
    ".tsv": partial(_write_delimited, delimiter="\t"),
    ".xlsx": _write_xlsx,
    ".html": _write_html,
    ".htm": _write_html,
}

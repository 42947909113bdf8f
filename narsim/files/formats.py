"""Tell an input's format, by its content before its name, and stream its rows."""

import re
from collections.abc import Iterator

from narsim.errors import NarSimError
from narsim.files.arrow_rows import ARROW_FORMATS, arrow_rows
from narsim.files.columns import Columns
from narsim.files.json_rows import json_document, json_lines
from narsim.files.rows import Row
from narsim.files.source import BLOCK, Source, reading
from narsim.files.table_rows import delimited_rows
from narsim.files.xlsx_rows import WORKBOOK, xlsx_rows

_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Office file",
    b"\x28\xb5\x2f\xfd": "compressed with Zstandard",
    b"%PDF": "a PDF file",
    b"\x93NUMPY": "a NumPy array",
}
_ADVICE = "narsim reads JSONL, JSON, CSV, TSV, xlsx and Parquet"


def file_rows(source: Source, columns: Columns) -> Iterator[Row]:
    """A fault in one row comes as that row; one that ends the reading is raised."""
    with reading(source.name):
        members = source.members()
        if WORKBOOK in members:
            yield from xlsx_rows(source, columns)
            return
        files = [name for name in members if not name.endswith("/") and "/." not in f"/{name}"]
        if members and len(files) != 1:
            raise NarSimError(f"{source.name}: is a zip archive of {len(files)} files; unpack it first")
        yield from _rows(source.member(files[0]) if files else source, columns)


def _rows(source: Source, columns: Columns) -> Iterator[Row]:
    for magic, kind in ARROW_FORMATS.items():
        if source.head.startswith(magic):
            return arrow_rows(source, columns, kind)
    for magic, kind in _OTHER_FORMATS.items():
        if source.head.startswith(magic):
            raise NarSimError(f"{source.name}: is {kind}; {_ADVICE}")
    with source.text() as file:
        start = file.read(BLOCK).lstrip("\ufeff \t\r\n")
    if len(re.findall(r"[\x00-\x08\x0e-\x1a]", start[:1000])) > 30:
        raise NarSimError(f"{source.name}: is not a text file; {_ADVICE}")
    named_json = source.suffix in (".json", ".jsonl", ".ndjson")
    if re.match(r'\[\s*[{\["\]]|\{[ \t]*[\r\n]+\s+"', start) or (named_json and start.startswith("[")):
        return json_document(source)
    if named_json or re.match(r"\{\s*[\"'}]", start):
        return json_lines(source)
    return delimited_rows(source, columns)

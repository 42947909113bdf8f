"""Tell an input's format, by its content before its name, and stream its rows."""

import re
from collections.abc import Iterator
from pathlib import Path

from narsim.errors import NarSimError
from narsim.files.columns import Columns
from narsim.files.json_rows import json_document, json_lines
from narsim.files.rows import Row
from narsim.files.source import BAD_BYTES, BLOCK, UNDECODED, Source, reading
from narsim.files.table_rows import delimited_rows
from narsim.files.xlsx_rows import WORKBOOK, xlsx_rows

TEXT_SUFFIXES = (".txt", ".text", ".md")
_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Office file",
    b"\x1f\x8b": "compressed with gzip",
    b"PAR1": "a Parquet file",
    b"%PDF": "a PDF file",
    b"\x93NUMPY": "a NumPy array",
}
_ADVICE = "narsim reads JSONL, JSON, CSV, TSV and xlsx"


def file_rows(source: Source, columns: Columns) -> Iterator[Row]:
    """A fault in one row comes as that row; one that ends the reading is raised."""
    with reading(source.name):
        if members := source.members():
            if WORKBOOK not in members:
                raise NarSimError(f"{source.name}: is a zip archive but no xlsx file; {_ADVICE}")
            yield from xlsx_rows(source, columns)
        else:
            yield from _text_rows(source, columns)


def _text_rows(source: Source, columns: Columns) -> Iterator[Row]:
    for magic, kind in _OTHER_FORMATS.items():
        if source.head.startswith(magic):
            raise NarSimError(f"{source.name}: is {kind}; {_ADVICE}")
    with source.text() as file:
        start = file.read(BLOCK).lstrip("\ufeff \t\r\n")
    if len(re.findall(r"[\x00-\x08\x0e-\x1a]", start[:1000])) > 30:
        raise NarSimError(f"{source.name}: is not a text file; {_ADVICE}")
    named_json = Path(source.name).suffix.lower() in (".json", ".jsonl", ".ndjson")
    if re.match(r'\[\s*[{\["\]]|\{[ \t]*[\r\n]+\s+"', start) or (named_json and start.startswith("[")):
        return json_document(source)
    if named_json or re.match(r"\{\s*[\"'}]", start):
        return json_lines(source)
    return delimited_rows(source, columns)


def text_files(folder: Path) -> list[str]:
    """The relative names of a folder's text files, at any depth, sorted. Hidden ones are left out."""
    paths = (path for path in folder.rglob("*") if path.suffix.lower() in TEXT_SUFFIXES and path.is_file())
    names = (path.relative_to(folder).as_posix() for path in paths)
    if visible := sorted(name for name in names if "/." not in f"/{name}"):
        return visible
    raise NarSimError(f"{folder}: the folder has no text files ({', '.join(TEXT_SUFFIXES)})")


def folder_rows(folder: Path, files: list[str], names: tuple[str, str], limit: int) -> Iterator[Row]:
    """For each file a row of its name and its text, in columns called `names`."""
    for file in files:
        source = Source(folder / file, str(folder / file))
        with reading(source.name), source.text() as stream:
            text = stream.read(limit + 1)
        fault = BAD_BYTES if UNDECODED.search(text) else None
        if len(text) > limit:
            fault = f"the text is longer than the limit of {limit:,} characters"
        yield Row(source.name, names, (file, text), fault)

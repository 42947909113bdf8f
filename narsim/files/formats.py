"""Tell an input's format, by its content before its name, and stream its rows."""

import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from narsim.errors import NarSimError
from narsim.files import limits
from narsim.files.columns import Columns
from narsim.files.json_rows import json_document, json_lines
from narsim.files.source import BAD_BYTES, BLOCK, UNDECODED, Row, Source, open_zip, reading, unpacking
from narsim.files.table_rows import delimited_rows
from narsim.files.xlsx_rows import xlsx_rows

TRACK_A, TRACK_B = "track_a.jsonl", "track_b.npy"
TEXT_SUFFIXES = (".txt", ".text", ".md")
_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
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
        if source.head.startswith(_ZIP):
            with open_zip(source.path, source.name) as archive:
                if "[Content_Types].xml" not in archive.namelist():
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


def track_a_of(source: Source) -> Source:
    """The Track A file of a submission zip; any other source as it is."""
    with reading(source.name):
        if not source.head.startswith(_ZIP):
            return source
    with open_zip(source.path, source.name) as archive, unpacking(source.name, "zip"):
        if "[Content_Types].xml" in archive.namelist():
            return source
        if TRACK_A not in archive.namelist():
            raise NarSimError(f"{source.name}: has no {TRACK_A} at its root")
        with archive.open(TRACK_A) as member:
            return Source.spool(member, f"{source.name}/{TRACK_A}")


def text_files(folder: Path) -> list[str]:
    """The relative names of a folder's text files, at any depth, sorted. Hidden ones are left out."""
    with reading(folder):
        paths = (
            path for path in folder.rglob("*") if path.suffix.lower() in TEXT_SUFFIXES and path.is_file()
        )
        names = sorted(path.relative_to(folder).as_posix() for path in paths)
    return [name for name in names if not any(part.startswith(".") for part in PurePosixPath(name).parts)]


def folder_rows(folder: Path, names: list[str]) -> Iterator[Row]:
    for name in names:
        source = Source(folder / name, str(folder / name))
        with reading(source.name), source.text() as file:
            text = file.read(limits.STORY_CHARACTERS + 1)
        fault = BAD_BYTES if UNDECODED.search(text) else None
        if len(text) > limits.STORY_CHARACTERS:
            fault = f"the story is longer than the limit of {limits.STORY_CHARACTERS:,} characters"
        yield Row(source.name, ("id", "text"), (name, text), fault)

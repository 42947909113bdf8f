"""Rows of results, in the format that the file's name says."""

import json
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from narsim.files.atomic import atomic_file
from narsim.files.flat import columns_of, flatten, row_of, several
from narsim.files.table_writers import TABLE_WRITERS, cell_of
from narsim.progress import log

_MISLEADING = (".xls", ".ods", ".parquet", ".feather", ".pdf", ".docx", ".gz", ".bz2", ".xz", ".zip", ".npy")


def write_results(results: Any, path: str | Path, columns: Sequence[str] = ()) -> None:
    """Write verdicts, hits, pairs, cards or dicts: a table to .csv, .tsv, .xlsx or .html, else JSON lines."""
    with row_file(path, columns) as write:
        for result in several(results):
            write(result)


@contextmanager
def row_file(path: str | Path, columns: Sequence[str] = ()) -> Iterator[Callable[[Any], None]]:
    """Gives a function that writes the next result. The file appears only if the block succeeds.

    A table has `columns` even without rows. Its rows wait on disk, since the last may bring a new column.
    """
    warn_if_misnamed(path)
    with atomic_file(path) as file:
        if not is_table(path):
            yield lambda result: write_jsonl(file, row_of(result))
            return
        with tempfile.TemporaryFile("w+", encoding="ascii") as held:

            def write(result: Any) -> None:
                cells = {name: cell_of(value) for name, value in flatten(row_of(result)).items()}
                held.write(json.dumps(cells) + "\n")

            def rows() -> Iterator[dict[str, Any]]:
                held.seek(0)
                return map(json.loads, held)

            yield write
            header = columns_of(rows())
            header += [name for name in columns if name not in header]
            cells = ([row.get(name) for name in header] for row in rows())
            TABLE_WRITERS[suffix_of(path)](file, str(path), header, cells)


def warn_if_misnamed(path: str | Path) -> None:
    if suffix_of(path) in _MISLEADING:
        log.warning(f"{path} gets JSON lines, whatever its name says. For a table, name a .csv or .xlsx.")


def suffix_of(path: str | Path) -> str:
    return Path(path).suffix.lower()


def is_table(path: str | Path) -> bool:
    return suffix_of(path) in TABLE_WRITERS


def is_page(path: str | Path | None) -> bool:
    """Whether the name asks for HTML, for a command that has a better page than a plain table."""
    return suffix_of(path or "") in (".html", ".htm")


def write_jsonl(file: IO[bytes], row: Mapping[str, Any]) -> None:
    """One line of UTF-8. NumPy values become plain ones, and a NaN, which JSON lacks, is an error."""
    line = json.dumps(row, ensure_ascii=False, allow_nan=False, default=_plain)
    for character in "\x85\u2028\u2029":  # some readers end a line at these
        line = line.replace(character, f"\\u{ord(character):04x}")
    file.write(line.encode("utf-8", "backslashreplace") + b"\n")


def _plain(value: Any) -> Any:
    """A date or the like, carried over from an input's other columns, is written as text."""
    return value.tolist() if hasattr(value, "tolist") else str(value)

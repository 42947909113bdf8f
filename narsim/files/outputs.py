"""Rows of results."""

import json
from collections.abc import Mapping
from typing import IO, Any


def write_jsonl(file: IO[bytes], row: Mapping[str, Any]) -> None:
    """One line of UTF-8. NumPy values become plain ones, and a NaN, which JSON lacks, is an error."""
    line = json.dumps(row, ensure_ascii=False, allow_nan=False, default=_plain)
    for character in "\x85\u2028\u2029":  # some readers end a line at these
        line = line.replace(character, f"\\u{ord(character):04x}")
    file.write(line.encode("utf-8", "backslashreplace") + b"\n")


def _plain(value: Any) -> Any:
    """A date or the like, carried over from an input's other columns, is written as text."""
    return value.tolist() if hasattr(value, "tolist") else str(value)

"""A file's own columns as the atlas shows them, each with the filter that suits its cells."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

from narsim.files.flat import columns_of, flatten
from narsim.files.rows import is_blank

_FEW_NUMBERS = 12  # up to this many are chosen from a list, not by a range
_LONGEST_CHOICE = 80  # characters
_NUMBER = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?")  # 007 is a code
_DATE = re.compile(r"\d{4}-\d\d-\d\d")


def facets(rows: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """For each column that is not empty: its name, its kind, and each row's values as text."""
    flat, found = [flatten(row) for row in rows], []
    for name in columns_of(flat):
        cells = [_values(row.get(name)) for row in flat]
        parts = [
            [part.strip() for value in cell for part in re.split("[;|]", value) if part.strip()]
            for cell in cells
        ]
        if any(cells):
            kind = _kind(parts)
            found.append({"name": name, "kind": kind, "cells": cells if kind == "text" else parts})
    return found


def _values(cell: Any) -> list[str]:
    return [_text(value) for value in (cell if isinstance(cell, list) else [cell]) if not is_blank(value)]


def _text(value: Any) -> str:
    """A spreadsheet gives a year as 1999.0, and a date with its midnight."""
    is_whole = isinstance(value, float) and math.isfinite(value) and value.is_integer()
    return re.sub(r"(?<=-\d\d)[ T]00:00:00$", "", str(int(value) if is_whole else value).strip())


def _kind(cells: Sequence[Sequence[str]]) -> str:
    values = [value for cell in cells for value in cell]
    distinct = set(values)
    for kind, form in (("number", _NUMBER), ("date", _DATE)):
        fitting = sum(bool(form.fullmatch(value)) for value in values)
        if len(distinct) > _FEW_NUMBERS and fitting >= 0.9 * len(values):  # a few may say "unknown"
            return kind
    recur = len(distinct) <= max(_FEW_NUMBERS, 0.8 * len(values))
    is_brief = all(len(value) <= _LONGEST_CHOICE and "://" not in value for value in distinct)
    return "choice" if distinct and recur and is_brief else "text"

"""A row in any format, and what its cells hold."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from narsim.errors import NarSimError, brief

# Thousands set apart, where that is beyond doubt: a lone comma or point is the decimal mark.
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(?![.,]\d+$)([.,'\s])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")


@dataclass(frozen=True)
class Row:
    """Column names and their values, or the fault for which there are none."""

    origin: str
    names: tuple[str, ...] = ()
    values: Sequence[Any] = ()
    fault: str | None = None
    item: Any = None  # the row as it stood in a Python list, or a bare string in JSON


def is_blank(value: object) -> bool:
    if isinstance(value, str):
        return not value.strip()
    return value is None or (isinstance(value, float) and value != value)


def parse_number(value: object, what: str = "the value") -> float:
    """A finite number, also with a decimal comma, a typeset minus or a percent sign."""
    if is_blank(value):
        raise NarSimError(f"{what} is missing")
    text = str(value).strip().replace("\u2212", "-")
    if grouped := _GROUPED.fullmatch(text):
        text = text.replace(grouped[1], "")
    with suppress(ValueError):
        if math.isfinite(number := float(text.removesuffix("%").replace(",", "."))):
            return number / 100 if text.endswith("%") else number
    raise NarSimError(f"{what} {brief(value)} is not a number")

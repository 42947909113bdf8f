"""Results as the rows of a table, with a column for each nested field."""

import dataclasses
from collections.abc import Iterable, Mapping
from typing import Any

from narsim.errors import NarSimError, brief


def row_of(result: Any) -> Mapping[str, Any]:
    """A result's fields, as in JSON lines. None, such as a refused card, keeps its place as an empty row.

    A tuple, such as a story with its card, is one row with the fields of each.
    """
    if hasattr(result, "as_row"):
        return result.as_row()
    if dataclasses.is_dataclass(result) and not isinstance(result, type):
        return dataclasses.asdict(result)
    if hasattr(result, "_asdict"):
        return result._asdict()
    if isinstance(result, tuple):
        return {name: value for part in result for name, value in row_of(part).items()}
    if result is None or isinstance(result, Mapping):
        return result or {}
    raise NarSimError(f"{brief(result)} is not a result. Pass a list of verdicts, hits, pairs or cards.")


def flatten(row: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """`{"a": {"b": 1}}` becomes `{"a.b": 1}`. A list of objects becomes a list for each of their fields."""
    flat: dict[str, Any] = {}
    for key, value in row.items():
        name, value = f"{prefix}{key}", value.tolist() if hasattr(value, "tolist") else value
        if isinstance(value, Mapping):
            flat |= flatten(value, f"{name}.")
        elif not isinstance(value, list | tuple):
            flat[name] = value
        elif value and all(isinstance(item, Mapping) for item in value):
            items = [flatten(item, f"{name}.") for item in value]
            flat |= {column: [item.get(column) for item in items] for column in columns_of(items)}
        else:
            flat[name] = list(value)
    return flat


def columns_of(rows: Iterable[Iterable[str]]) -> list[str]:
    """Every name once. One that the first rows lack goes after its neighbour, so like stays with like."""
    columns: list[str] = []
    for names in dict.fromkeys(map(tuple, rows)):
        place = 0
        for name in names:
            if name not in columns:
                columns.insert(place, name)
            place = columns.index(name) + 1
    return columns


def to_frame(results: Any) -> Any:
    """A pandas DataFrame with a row for each verdict, hit, pair, card or likeness, in order.

    The columns are those of the same results in a CSV file. Lists stay lists, and no text is escaped.
    """
    import pandas

    rows = [flatten(row_of(result)) for result in several(results)]
    return pandas.DataFrame(rows, columns=columns_of(rows))


def several(results: Any) -> Iterable[Any]:
    """One result stands for a list of one."""
    is_many = isinstance(results, Iterable) and not isinstance(results, str | Mapping)
    return results if is_many else [results]

"""Rows from what a Python program holds: lists, iterators, data frames and dicts of columns."""

import dataclasses
from collections.abc import Iterable, Iterator, Mapping, Set, Sized
from itertools import islice
from typing import Any

from narsim.errors import NarSimError, brief
from narsim.files import limits
from narsim.files.columns import Columns
from narsim.files.rows import Row


def object_rows(source: Any, columns: Columns, noun: str) -> Iterator[Row]:
    """Each row as it is asked for. Messages call the second "`noun` 2"."""
    for number, item in enumerate(_items(source, columns), 1):
        yield object_row(item, f"{noun} {number}")


def object_row(item: Any, origin: str = "") -> Row:
    fields = list(_fields(item))
    if not fields and isinstance(item, Iterable) and not isinstance(item, str | bytes | Set | tuple | list):
        item = list(
            islice(item, limits.COLUMNS)
        )  # such as an array, or an iterator that could be read only once
    names, values = tuple(str(name) for name, _ in fields), [_plain(value) for _, value in fields]
    return Row(origin, names, values, item=item)


class _Pairs(list[tuple[Any, Any]]):
    """A table's row. Unlike a dict it keeps two columns of one name, so that they are seen to clash."""

    def items(self) -> Iterable[tuple[Any, Any]]:
        return self


def _items(source: Any, columns: Columns) -> Iterable[Any]:
    if hasattr(source, "itertuples"):  # pandas
        if any(name is not None and name not in source.columns for name in source.index.names):
            source = source.reset_index(allow_duplicates=True)
        return _table(source.columns, source.itertuples(index=False, name=None))
    if hasattr(source, "iter_rows") and hasattr(source, "columns"):  # polars
        return _table(source.columns, source.iter_rows())
    if hasattr(source, "to_pylist"):  # Arrow
        return source.to_pylist()
    if isinstance(source, Mapping) and all(map(_is_column, source.values())):
        if len(set(map(len, source.values()))) > 1:
            raise NarSimError(f"The columns {brief(list(source))} differ in length.")
        return _table(list(source), zip(*(_items(cells, columns) for cells in source.values()), strict=True))
    if isinstance(source, Mapping) or columns.fit(tuple(str(name) for name, _ in _fields(source))):
        raise NarSimError(
            f"{brief(source)} is not a list of rows, nor a list for each column. For one row, pass [row]."
        )
    if isinstance(source, bytes) or not isinstance(source, Iterable) or hasattr(source, "columns"):
        raise NarSimError(f"A {type(source).__name__} cannot be read. Pass a path, a list or a DataFrame.")
    return source


def _table(names: Iterable[Any], rows: Iterable[Iterable[Any]]) -> Iterator[_Pairs]:
    return (_Pairs(zip(names, values, strict=True)) for values in rows)


def _is_column(value: Any) -> bool:
    return isinstance(value, Sized) and not isinstance(value, str | bytes | Mapping | Set)


def _fields(item: Any) -> Iterable[tuple[Any, Any]]:
    if hasattr(item, "items"):
        return item.items()
    if hasattr(item, "keys"):  # a database's row
        return ((name, item[name]) for name in item.keys())  # noqa: SIM118
    if getattr(item, "shape", None) == () and item.dtype.names:  # of a NumPy record array
        return zip(item.dtype.names, item, strict=True)
    if dataclasses.is_dataclass(item):
        return ((field.name, getattr(item, field.name)) for field in dataclasses.fields(item))
    names = getattr(item, "_fields", None) or getattr(type(item), "model_fields", ())  # named tuple, pydantic
    return ((name, getattr(item, name)) for name in names)


def _plain(value: Any) -> Any:
    """Python's own value for one of NumPy's, and None for a gap in pandas."""
    if type(value).__name__ in ("NAType", "NaTType") or (isinstance(value, float) and value != value):
        return None
    return value.tolist() if hasattr(value, "tolist") else value

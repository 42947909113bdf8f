"""Rows from JSON: one to a line, in an array, or indented one after another. All are streamed."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, TextIO

from narsim.errors import NarSimError, brief
from narsim.files import limits
from narsim.files.rows import Row
from narsim.files.source import BAD_BYTES, BLOCK, UNDECODED, Source

_TOO_DEEP = f"the row is nested deeper than the limit of {limits.NESTING_DEPTH} levels"
_SPACE = re.compile(r"[\s\ufeff]*")


class _Repeats(dict[str, Any]):
    """An object that gave `key` more than once."""

    key: str


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        fields = _Repeats(fields)
        fields.key = Counter(key for key, _ in pairs).most_common(1)[0][0]
    return fields


_DECODER = json.JSONDecoder(object_pairs_hook=_object, strict=False)


def json_lines(source: Source) -> Iterator[Row]:
    for number, line in enumerate(source.lines(), 1):
        if text := line.strip():
            try:
                yield _row(source.at(number), _DECODER.decode(text), text)
            except (ValueError, RecursionError) as error:
                yield Row(source.at(number), fault=BAD_BYTES if UNDECODED.search(text) else _cause(error))


def json_document(source: Source) -> Iterator[Row]:
    """Nothing shows where the next row starts after a slip in syntax, so one ends the reading."""
    with source.text() as file:
        cursor = _Cursor(file, source)
        while cursor.peek():
            if not cursor.take("["):
                yield cursor.row()
                continue
            while not cursor.take("]"):
                yield cursor.row()
                if not cursor.take(",") and cursor.peek() != "]":
                    cause = "a comma is missing" if cursor.peek() else "the array is cut off before its ]"
                    raise NarSimError(f"{source.at(cursor.line)}: {cause}")


class _Cursor:
    """A place in a JSON text, of which only the current row need be in memory."""

    def __init__(self, file: TextIO, source: Source) -> None:
        file.reconfigure(newline=None)  # type: ignore[attr-defined]
        self.file, self.source = file, source
        self.text, self.position, self.line = "", 0, 1

    def peek(self) -> str:
        """The next character that is not a space, or nothing at the end."""
        while True:
            space = _SPACE.match(self.text, self.position)
            self._advance(space.end() if space else self.position)
            if self.position < len(self.text) or not self._read_more():
                return self.text[self.position : self.position + 1]

    def take(self, character: str) -> bool:
        found = self.peek() == character
        self.position += found
        return found

    def row(self) -> Row:
        self.peek()
        origin = self.source.at(self.line)
        while True:
            try:
                value, end = _DECODER.raw_decode(self.text, self.position)
                break
            except json.JSONDecodeError as error:
                unfinished = _is_cut_off(error) or error.pos > len(self.text) - 10
                if unfinished and len(self.text) - self.position > limits.ROW_CHARACTERS:
                    raise NarSimError(f"{origin}: {limits.ROW_TOO_LONG}") from None
                if not (unfinished and self._read_more()):
                    line = self.line + self.text.count("\n", self.position, error.pos)
                    raise NarSimError(f"{self.source.at(line)}: {_cause(error)}") from None
            except (ValueError, RecursionError) as error:
                raise NarSimError(f"{origin}: {_cause(error)}") from None
        if end - self.position > limits.ROW_CHARACTERS:
            raise NarSimError(f"{origin}: {limits.ROW_TOO_LONG}")
        row = _row(origin, value, self.text[self.position : end])
        self._advance(end)
        return row

    def _advance(self, position: int) -> None:
        self.line += self.text.count("\n", self.position, position)
        self.position = position

    def _read_more(self) -> bool:
        if block := self.file.read(BLOCK):
            self.text, self.position = self.text[self.position :] + block, 0
        return bool(block)


def _row(origin: str, value: Any, text: str) -> Row:
    if UNDECODED.search(text):
        return Row(origin, fault=BAD_BYTES)
    if isinstance(value, str):
        return Row(origin, item=value)
    if not isinstance(value, dict):
        return Row(origin, fault=f"the row is {brief(value)}, not an object with named columns")
    if isinstance(value, _Repeats):
        return Row(origin, fault=f"the key {brief(value.key)} appears twice, which is ambiguous")
    if _too_deep(value):
        return Row(origin, fault=_TOO_DEEP)
    return Row(origin, tuple(value), tuple(value.values()))


def _too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(limits.NESTING_DEPTH):
        inside = (item for box in level for item in (box.values() if isinstance(box, dict) else box))
        level = [item for item in inside if isinstance(item, dict | list)]
        if not level:
            return False
    return True


def _is_cut_off(error: json.JSONDecodeError) -> bool:
    return error.msg.startswith("Unterminated") or error.pos >= len(error.doc)


def _cause(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return _TOO_DEEP
    if not isinstance(error, json.JSONDecodeError):
        return "the row holds a number with thousands of digits"
    if _is_cut_off(error):
        return "the row is cut off: its JSON does not end"
    return f"the row is not valid JSON ({error.msg.lower()} near {brief(error.doc[error.pos :][:20])})"

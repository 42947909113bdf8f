"""Triples, stories and predictions, from any file that `formats` can read."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from narsim.data.checked import CheckedFile
from narsim.data.cleaning import clean_story
from narsim.data.triple import Story, Triple
from narsim.errors import NarSimError, brief
from narsim.files.columns import Columns, is_blank, parse_id, parse_label
from narsim.files.formats import TEXT_SUFFIXES, file_rows, folder_rows, text_files, track_a_of
from narsim.files.source import Row, Source, reading
from narsim.paths import expand

_STORIES = ("anchor", "a", "b")


class TripleFile(CheckedFile[Triple]):
    """A file of triples, or `-` for standard input. Unless it is `labelled`, a label column is ignored."""

    def __init__(
        self,
        path: str | Path,
        *,
        labelled: bool = False,
        columns: Mapping[str, str | None] | None = None,
        skip_bad: bool = False,
    ) -> None:
        self._columns = Columns((*_STORIES, "label") if labelled else _STORIES, ("id",), columns)
        self._source = Source.open(path)
        super().__init__(self._source.name, skip_bad)

    def _rows(self) -> Iterator[Row]:
        return file_rows(self._source, self._columns)

    def _parse(self, row: Row) -> Triple:
        return _triple(row, self._columns)

    def _stories(self, record: Triple) -> Sequence[str]:
        return record.stories


class StoryFile(CheckedFile[Story]):
    """A file with a story in each row, `-` for standard input, or a folder of text files."""

    def __init__(self, path: str | Path, *, columns: Mapping[str, str | None] | None = None) -> None:
        with reading(path):
            is_folder = str(path) != "-" and expand(path).is_dir()
        self._columns = Columns(("text",), ("id",), None if is_folder else columns)
        if is_folder:
            name, files = str(path), text_files(expand(path))
            if not files:
                raise NarSimError(f"{name}: the folder has no text files ({', '.join(TEXT_SUFFIXES)})")
            self._read = partial(folder_rows, expand(path), files)
        else:
            source = Source.open(path)
            name, self._read = source.name, partial(file_rows, source, self._columns)
        super().__init__(name)

    def _rows(self) -> Iterator[Row]:
        return self._read()

    def _parse(self, row: Row) -> Story:
        values = _by_role(row, self._columns)
        return Story(clean_story(values["text"]), parse_id(values.get("id")), row.origin)

    def _stories(self, record: Story) -> Sequence[str]:
        return (record.text,)


@dataclass(frozen=True)
class Prediction:
    """An answer that was written earlier, by narsim or by another system."""

    text_a_is_closer: bool
    probability: float | None = None
    decided_by: str | None = None


class _PredictionFile(CheckedFile[Prediction]):
    def __init__(self, path: str | Path) -> None:
        self._columns = Columns(("label",), ("probability", "decided_by"))
        self._source = track_a_of(Source.open(path))
        super().__init__(self._source.name)

    def _rows(self) -> Iterator[Row]:
        return file_rows(self._source, self._columns)

    def _parse(self, row: Row) -> Prediction:
        values = _by_role(row, self._columns)
        decided_by = None if is_blank(values.get("decided_by")) else str(values["decided_by"]).strip()
        return Prediction(parse_label(values["label"]), _probability(values.get("probability")), decided_by)


def read_predictions(path: str | Path) -> list[Prediction]:
    """The answers in a prediction file, a details file or a submission zip."""
    return list(_PredictionFile(path))


def as_triple(row: object) -> Triple:
    """A clean triple from a Triple, three stories, or a mapping, whose label is kept if it is readable."""
    if isinstance(row, Triple):
        clean = as_triple(row.stories)
        return replace(row, anchor=clean.anchor, a=clean.a, b=clean.b)
    if hasattr(row, "items"):  # a mapping, or a row of a data frame
        fields = {str(name): value for name, value in row.items()}
        cells = Row("", tuple(fields), tuple(fields.values()))
        with suppress(NarSimError):
            return _triple(cells, Columns((*_STORIES, "label"), ("id",)))
        return _triple(cells, Columns(_STORIES, ("id",)))
    if isinstance(row, Iterable) and not isinstance(row, str | bytes | Set) and len(stories := [*row]) == 3:
        anchor, a, b = map(clean_story, stories, ("the anchor", "story A", "story B"))
        return Triple(anchor, a, b)
    raise NarSimError(
        f"a triple is three stories, or a mapping with anchor_text, text_a and text_b, not {brief(row)}"
    )


def _by_role(row: Row, columns: Columns) -> dict[str, Any]:
    return {
        role: row.values[i] if i < len(row.values) else None for role, i in columns.find(row.names).items()
    }


def _triple(row: Row, columns: Columns) -> Triple:
    found, values = columns.find(row.names), _by_role(row, columns)
    anchor, a, b = (
        clean_story(values[role], f"the story {brief(row.names[found[role]])}") for role in _STORIES
    )
    label = parse_label(values["label"]) if "label" in values else None
    if columns.is_contrastive(row.names, found):
        label = True
    used = {*found.values(), *columns.matches("label", row.names)}
    cells = enumerate(zip(row.names, row.values, strict=False))
    extra = {name: value for i, (name, value) in cells if name and i not in used}
    return Triple(anchor, a, b, label, parse_id(values.get("id")), row.origin, extra)


def _probability(value: object) -> float | None:
    if is_blank(value):
        return None
    with suppress(ValueError):
        if 0 <= (number := float(str(value).replace(",", "."))) <= 1:
            return number
    raise NarSimError(f"the probability {brief(value)} is not a number from 0 to 1")

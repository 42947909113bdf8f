"""Triples, stories and predictions, from a file in any format or from a Python object."""

from collections.abc import Callable, Iterable, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from narsim.data.checked import CheckedFile, is_path
from narsim.data.cleaning import STORY_CHARACTERS, clean_story
from narsim.data.roles import (
    ANCHOR,
    ID,
    LABEL,
    STORY_ID,
    TEXT,
    A,
    B,
    ColumnNames,
    TripleColumns,
    known,
    parse_id,
    parse_label,
)
from narsim.data.submission import track_a_of
from narsim.data.triple import Story, Triple
from narsim.errors import NarSimError, brief
from narsim.files.columns import Columns, Role
from narsim.files.folders import folder_rows, text_files
from narsim.files.object_rows import object_row
from narsim.files.rows import Row, is_blank, parse_number
from narsim.files.source import Source, reading
from narsim.paths import expand

_PROBABILITY, _DECIDED_BY = Role("probability"), Role("decided_by")


class TripleFile(CheckedFile[Triple]):
    """Unless the triples are `labelled`, a file's label column is ignored."""

    noun = "Triple"
    columns: TripleColumns

    def __init__(
        self, source: Any, *, labelled: bool = False, columns: ColumnNames = None, skip_bad: bool = False
    ) -> None:
        super().__init__(source, TripleColumns(labelled, columns), skip_bad)

    def parse(self, row: Row) -> Triple:
        return parse_triple(row, self.columns)

    def stories(self, record: Triple) -> Sequence[str]:
        return record.stories


class StoryFile(CheckedFile[Story]):
    """A story in each row, or in each text file of a folder."""

    noun = "Story"

    def __init__(self, source: Any, *, columns: ColumnNames = None) -> None:
        super().__init__(source, Columns((TEXT,), (STORY_ID,), known(columns)))

    def open(self, source: Any) -> tuple[str, Callable[[], Iterable[Row]]]:
        if is_path(source) and str(source) != "-":
            with reading(source):
                if (folder := expand(source)).is_dir():
                    self.columns = Columns((TEXT,), (STORY_ID,))
                    names = (ID.name, TEXT.name)
                    return str(source), partial(
                        folder_rows, folder, text_files(folder), names, STORY_CHARACTERS
                    )
        return super().open(source)

    def parse(self, row: Row) -> Story:
        if isinstance(story := row.item, Story):
            return replace(story, text=clean_story(story.text), origin=story.origin or row.origin)
        if not row.names:
            return Story(clean_story(row.item), origin=row.origin)
        cells = self.columns.cells(row)
        return Story(
            clean_story(cells[TEXT]), parse_id(cells.get(STORY_ID)), row.origin, self.columns.others(row)
        )

    def stories(self, record: Story) -> Sequence[str]:
        return (record.text,)


@dataclass(frozen=True)
class Prediction:
    """An answer that was written earlier, by narsim or by another system."""

    text_a_is_closer: bool
    probability: float | None = None
    decided_by: str | None = None


class _PredictionFile(CheckedFile[Prediction]):
    def parse(self, row: Row) -> Prediction:
        cells = {role: value for role, value in self.columns.cells(row).items() if not is_blank(value)}
        label = parse_label(cells.get(LABEL))
        probability = parse_number(cells[_PROBABILITY], "the probability") if _PROBABILITY in cells else None
        if probability and not 0 <= probability <= 1:
            raise NarSimError(f"the probability {brief(cells[_PROBABILITY])} is not a number from 0 to 1")
        return Prediction(label, probability, str(cells.get(_DECIDED_BY, "")).strip() or None)


def read_predictions(path: str | Path) -> list[Prediction]:
    """The answers in a prediction file, a details file or a submission zip."""
    return list(
        _PredictionFile(track_a_of(Source.open(path)), Columns((LABEL,), (_PROBABILITY, _DECIDED_BY)))
    )


def as_triple(row: object) -> Triple:
    """A clean triple from a Triple, three stories, or a mapping, whose label is kept if it is readable."""
    return parse_triple(object_row(row), TripleColumns(labelled=False))


def parse_triple(row: Row, columns: TripleColumns) -> Triple:
    item, labelled = row.item, LABEL in columns.required
    if isinstance(item, Triple):
        anchor, a, b = _in_order(item.stories, labelled=False).stories
        label = parse_label(item.label) if labelled else item.label
        return replace(item, anchor=anchor, a=a, b=b, label=label, origin=item.origin or row.origin)
    if not row.names or (isinstance(item, tuple) and not TripleColumns(False, columns.named).fit(row.names)):
        return replace(_in_order(item, labelled), origin=row.origin)
    found, cells = columns.find(row.names), columns.cells(row)
    anchor, a, b = (
        clean_story(cells[role], f"the story {brief(row.names[found[role]])}") for role in (ANCHOR, A, B)
    )
    label = parse_label(cells[LABEL]) if LABEL in cells else columns.is_contrastive(row.names) or None
    if label is None and item is not None:  # a Python row keeps a label that is readable
        with suppress(NarSimError):
            label = parse_label(TripleColumns(True, columns.named).cells(row)[LABEL])
    return Triple(anchor, a, b, label, parse_id(cells.get(ID)), row.origin, columns.others(row, [LABEL]))


def _in_order(item: object, labelled: bool) -> Triple:
    """From the anchor, A, B and perhaps a label."""
    cells = [*item] if isinstance(item, Iterable) and not isinstance(item, str | bytes | Set) else []
    if len(cells) not in (3, 4):
        raise NarSimError(
            f"a triple is three stories, or a mapping with anchor_text, text_a and text_b, not {brief(item)}"
        )
    anchor, a, b = map(clean_story, cells, ("the anchor", "story A", "story B"))
    return Triple(anchor, a, b, parse_label([*cells, None][3]) if labelled or cells[3:] else None)

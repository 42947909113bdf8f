"""Story groups, on which an encoder is tuned: stories of one arc belong together, and arcs apart."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from narsim.data.checked import CheckedFile
from narsim.data.cleaning import clean_story
from narsim.data.readers import TripleFile
from narsim.data.triple import Triple
from narsim.errors import NarSimError
from narsim.files.columns import Columns
from narsim.files.rows import Row
from narsim.files.source import BLOCK, Source

_ABSTRACT = ("theme", "course", "outcome")


@dataclass(frozen=True)
class Arc:
    stories: tuple[str, ...]
    abstract: tuple[str, ...] = ()  # its theme, course of action and outcome, free of any setting


Group = tuple[Arc, ...]


def read_groups(
    path: str | Path, columns: Mapping[str, str | None] | None = None, skip_bad: bool = False
) -> list[Group]:
    """Rows with `arcs`, or labelled triples in any layout. A folder means each .jsonl file in it."""
    if Path(path).is_dir():
        files = sorted(Path(path).glob("*.jsonl"))
        if not files:
            raise NarSimError(f"{path}: the folder has no .jsonl file")
        return [group for file in files for group in read_groups(file, columns, skip_bad)]
    if Path(path).is_file() and _has_arcs(source := Source.open(path)):
        return list(_GroupFile(source, Columns(()), skip_bad))
    return [_as_group(t) for t in TripleFile(path, labelled=True, columns=columns, skip_bad=skip_bad)]


def _has_arcs(source: Source) -> bool:
    with source.text() as file:
        return re.search(r'[{,]\s*"arcs"\s*:', file.read(BLOCK)) is not None


def _as_group(triple: Triple) -> Group:
    closer, farther = (triple.a, triple.b) if triple.label else (triple.b, triple.a)
    return Arc((triple.anchor, closer)), Arc((farther,))


class _GroupFile(CheckedFile[Group]):
    def parse(self, row: Row) -> Group:
        arcs = dict(zip(row.names, row.values, strict=True)).get("arcs")
        if not isinstance(arcs, list) or not arcs:
            raise NarSimError('"arcs" must be a list of arcs')
        return tuple(map(_arc, arcs))

    def stories(self, record: Group) -> Sequence[str]:
        return [story for arc in record for story in arc.stories]


def _arc(fields: Any) -> Arc:
    if not isinstance(fields, dict) or not isinstance(fields.get("stories"), list) or not fields["stories"]:
        raise NarSimError('each arc needs "stories", a list of texts')
    parts = [clean_story(fields[key], f"the {key}") for key in _ABSTRACT if fields.get(key)]
    return Arc(tuple(map(clean_story, fields["stories"])), tuple(part.rstrip(".") + "." for part in parts))

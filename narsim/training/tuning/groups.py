"""Story groups, on which an encoder is tuned: stories of one arc belong together, and arcs apart."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from narsim.batches import batched
from narsim.cards.card import Card
from narsim.cards.files import CARD_FIELDS, CardFile, report_dropped
from narsim.data.checked import CheckedFile
from narsim.data.cleaning import clean_story
from narsim.data.readers import TripleFile
from narsim.data.roles import ANCHOR, LABEL, TEXT, A, B, known
from narsim.data.triple import Triple
from narsim.errors import NarSimError
from narsim.files.columns import Columns
from narsim.files.formats import file_rows
from narsim.files.rows import Row
from narsim.files.source import BLOCK, Source
from narsim.judge.settings import ASPECTS

_MOST_CARDS = 64  # of a group, since a column of that name may hold something as broad as a genre


@dataclass(frozen=True)
class Arc:
    stories: tuple[str, ...]
    card: Card = field(default_factory=Card)  # any of its fields may be missing


Group = tuple[Arc, ...]


def read_groups(
    path: str | Path, columns: Mapping[str, str | None] | None = None, skip_bad: bool = False
) -> list[Group]:
    """Rows with `arcs`, labelled triples, or stories with cards. A folder means each .jsonl file in it."""
    if Path(path).is_dir():
        files = sorted(Path(path).glob("*.jsonl"))
        if not files:
            raise NarSimError(f"{path}: the folder has no .jsonl file")
        return [group for file in files for group in read_groups(file, columns, skip_bad)]
    if _has_arcs(source := Source.open(path)):
        return list(_GroupFile(source, Columns(()), skip_bad))
    if _has_cards(source, columns):
        rows = list(CardFile(source, partial=True, columns=columns, skip_bad=skip_bad))
        report_dropped(Counter(name for row in rows for name in row.unknown_motifs), source.name)
        groups = defaultdict(list)
        for number, row in enumerate(rows):
            if row.card:
                groups[row.group or number].append(Arc((row.text,), row.card))
        return [tuple(some) for arcs in groups.values() for some in batched(arcs, _MOST_CARDS)]
    return [_as_group(t) for t in TripleFile(source, labelled=True, columns=columns, skip_bad=skip_bad)]


def _has_arcs(source: Source) -> bool:
    with source.text() as file:
        return re.search(r'[{,]\s*"arcs"\s*:', file.read(BLOCK)) is not None


def _has_cards(source: Source, columns: Mapping[str, str | None] | None) -> bool:
    """Whether its first row has a card's field, and no anchor."""
    sought = Columns((), (ANCHOR, A, B, LABEL, TEXT, *CARD_FIELDS), known(columns))
    names = next((row.names for row in file_rows(source, sought) if not row.fault), ())
    return not sought.matches(ANCHOR, names) and any(sought.matches(role, names) for role in CARD_FIELDS)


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
    theme, course, outcome = (
        clean_story(fields[key], f"the {key}") if fields.get(key) else None for key in ASPECTS
    )
    return Arc(tuple(map(clean_story, fields["stories"])), Card(theme, course, outcome))

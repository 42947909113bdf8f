"""Cards in a file of any format, each beside its story's text."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from narsim.cards.card import Card
from narsim.cards.motifs import ENDINGS, MOTIFS, sort_out, spelled
from narsim.data.checked import CheckedFile
from narsim.data.cleaning import clean_story
from narsim.data.roles import TEXT, ColumnNames
from narsim.errors import NarSimError, brief
from narsim.files.columns import Columns, Role
from narsim.files.rows import Row, is_blank
from narsim.progress import log

_PARTS = Role("theme"), Role("course", ("course_of_action",)), Role("outcome")
_ENDING, _MOTIFS, _GROUP = Role("ending"), Role("motifs", ("motif",)), Role("group")
CARD_FIELDS = *_PARTS, _ENDING, _MOTIFS


@dataclass(frozen=True)
class CardRow:
    text: str
    card: Card | None  # None where the row leaves the whole card blank
    unknown_motifs: Sequence[str]
    origin: str
    group: str | None = None  # in tuning, the rows of a group share a batch


class CardFile(CheckedFile[CardRow]):
    """The ending and the motifs may be left out. With `partial` any field may, and rows may be grouped."""

    noun = "Card"

    def __init__(
        self, source: Any, *, partial: bool = False, columns: ColumnNames = None, skip_bad: bool = False
    ) -> None:
        self._needed = () if partial else _PARTS
        optional = [role for role in CARD_FIELDS if role not in self._needed]
        optional += [_GROUP] if partial else []
        super().__init__(source, Columns((TEXT, *self._needed), optional, columns), skip_bad)

    def parse(self, row: Row) -> CardRow:
        cells = self.columns.cells(row)
        text = clean_story(cells.pop(TEXT))
        filled = {role: value for role, value in cells.items() if not is_blank(value)}
        group = str(filled.pop(_GROUP)) if _GROUP in filled else None
        motifs, unknown = sort_out(_names(filled.pop(_MOTIFS, ())))
        if not (filled or motifs):
            return CardRow(text, None, unknown, row.origin)
        theme, course, outcome = (
            clean_story(cells[role], f"the {role.name}") if role in filled or role in self._needed else None
            for role in _PARTS
        )
        ending = spelled(str(filled[_ENDING])) if _ENDING in filled else None
        if ending not in (None, *ENDINGS):
            raise NarSimError(f"the ending {brief(filled[_ENDING])} is not one of {', '.join(ENDINGS)}")
        return CardRow(text, Card(theme, course, outcome, ending, motifs), unknown, row.origin, group)


def read_cards(sources: Iterable[Any]) -> dict[str, Card]:
    """By the story's cleaned text. A later file's card corrects an earlier file's."""
    cards: dict[str, Card] = {}
    for file in map(CardFile, sources):
        origins, clashes, dropped = dict[str, str](), list[str](), Counter[str]()
        for row in file:
            dropped.update(row.unknown_motifs)
            if row.card:
                if row.text in origins and cards[row.text] != row.card:
                    clashes.append(f"{row.origin} has another card for the story of {origins[row.text]}")
                cards[row.text], origins[row.text] = row.card, row.origin
        if clashes:
            log.warning("%s (%d such rows). The later card is used.", clashes[0], len(clashes))
        report_dropped(dropped, file.name)
    return cards


def report_dropped(motifs: Counter[str], where: str) -> None:
    if motifs:
        commonest = ", ".join(brief(name) for name, _ in motifs.most_common(3))
        log.warning("Dropped %d unknown motifs from %s, such as %s.", motifs.total(), where, commonest)


def _names(cell: Any) -> list[str]:
    """A list, or a list as a spreadsheet holds it: with commas, semicolons, bars or spaces between."""
    if not isinstance(cell, str):
        return [str(name) for name in cell] if isinstance(cell, Iterable) else [str(cell)]
    names = re.split(r"[,;|\n]", cell)
    return names if len(names) > 1 or spelled(cell) in MOTIFS else cell.split()

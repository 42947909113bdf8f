"""Endings and motifs as an index keeps them, and the stories that have given ones."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from narsim.cards.card import Card
from narsim.cards.motifs import ENDINGS, MOST_MOTIFS, MOTIFS, spelled
from narsim.validation import unknown_choice

WIDTH = 1 + MOST_MOTIFS
Names = str | Iterable[str] | None


def tag_rows(cards: Sequence[Card | None]) -> np.ndarray:
    """A row for each card: the number of its ending, then those of its motifs, from 1. Zero is none."""
    rows = np.zeros((len(cards), WIDTH), dtype=np.uint8)
    for row, card in zip(rows, cards, strict=True):
        if card:
            motifs = _numbers(card.motifs[:MOST_MOTIFS], MOTIFS)
            row[0] = ENDINGS.index(card.ending) + 1 if card.ending in ENDINGS else 0
            row[1 : 1 + len(motifs)] = motifs
    return rows


@dataclass(frozen=True)
class TagFilter:
    """A story passes if it has all of the motifs, and one of the endings."""

    motifs: tuple[str, ...] = ()
    endings: tuple[str, ...] = ()

    @classmethod
    def checked(cls, motif: Names, ending: Names) -> Self:
        return cls(_known(motif, "motif", MOTIFS), _known(ending, "ending", ENDINGS))

    def __bool__(self) -> bool:
        return bool(self.motifs or self.endings)

    def __str__(self) -> str:
        motifs = [f"the motif {motif}" for motif in self.motifs]
        return " and ".join(motifs + [f"the ending {' or '.join(self.endings)}"] * bool(self.endings))

    def passes(self, rows: np.ndarray) -> np.ndarray:
        """For each of the `tag_rows`."""
        passed = np.isin(rows[:, 0], _numbers(self.endings, ENDINGS)) | (not self.endings)
        for number in _numbers(self.motifs, MOTIFS):
            passed &= (rows[:, 1:] == number).any(axis=1)
        return passed


def _numbers(names: Sequence[str], known: Sequence[str]) -> list[int]:
    return [known.index(name) + 1 for name in names if name in known]


def _known(given: Names, what: str, known: Sequence[str]) -> tuple[str, ...]:
    names = tuple(map(spelled, given.split(",") if isinstance(given, str) else map(str, given or ())))
    for name in names:
        if name not in known:
            raise unknown_choice(what, name, known)
    return names

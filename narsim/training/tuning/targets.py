"""What the student is drawn towards: its stories' cards, as the untuned encoder reads them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch.nn.functional import normalize

from narsim.cards.card import Card
from narsim.cards.motifs import ENDINGS, MOTIFS, motif_weights
from narsim.encoders.bi import Sentences
from narsim.encoders.encoders import Encoders
from narsim.encoders.settings import ModelSpec
from narsim.judge.settings import ASPECTS
from narsim.progress import in_steps

WHOLE = "abstract"  # a card's three aspects together, which the story's own vector learns
_SOFTNESS = 0.07  # the temperature at which other cards count as right too


class Targets:
    """For each part of a card, the classes that a head chooses among, and each card's shares in them."""

    def __init__(self, cards: Sequence[Card], spec: ModelSpec, encoders: Encoders) -> None:
        def read(texts: Sequence[str]) -> torch.Tensor:
            return read_vectors([(text.rstrip(".") + ".",) for text in texts], spec, encoders, "the cards")

        self.rows: dict[str, dict[object, int]] = {}
        self.vectors: dict[str, torch.Tensor] = {}
        for part in (*ASPECTS, WHOLE):
            if keys := list(dict.fromkeys(filter(None, (_key(card, part) for card in cards)))):
                self.rows[part] = {key: row for row, key in enumerate(keys)}
                self.vectors[part] = centre(self._summed(keys) if part == WHOLE else read(keys))
        self.tags = [part for part in ("ending", "motifs") if any(getattr(card, part) for card in cards)]
        if "motifs" in self.tags:
            self.motif_names = centre(read([f"A story of {name.replace('-', ' ')}" for name in MOTIFS]))

    def shares(self, part: str, cards: Sequence[Card]) -> torch.Tensor:
        """One row a card. It adds up to 1, or to 0 where the card lacks that part."""
        if part == "ending":
            return torch.tensor([[float(card.ending == name) for name in ENDINGS] for card in cards])
        if part == "motifs":
            return normalize(
                torch.tensor(np.array([motif_weights(card.motifs) for card in cards])).float(), p=1
            )
        rows = self.rows_of(part, cards)
        vectors = self.vectors[part]
        return (vectors[rows] @ vectors.T / _SOFTNESS).softmax(dim=1) * (rows >= 0)[:, None]

    def rows_of(self, part: str, cards: Sequence[Card]) -> torch.Tensor:
        """The class of each card, or -1 where it lacks that part."""
        return torch.tensor([self.rows[part].get(_key(card, part), -1) for card in cards])

    def _summed(self, abstracts: Sequence[tuple[str | None, ...]]) -> torch.Tensor:
        def summed(texts: tuple[str | None, ...]) -> torch.Tensor:
            parts = zip(ASPECTS, texts, strict=True)
            return sum(self.vectors[part][self.rows[part][text]] for part, text in parts if text)

        return normalize(torch.stack(list(map(summed, abstracts))))


def read_vectors(texts: Sequence[Sentences], spec: ModelSpec, encoders: Encoders, what: str) -> torch.Tensor:
    vectors = []
    for some in in_steps(texts, encoders.batch_size, f"Reading {what}", "text"):
        found = encoders.read(spec, some)
        vectors += [found[one].vector for one in some]
    return torch.from_numpy(np.array(vectors))


def _key(card: Card, part: str) -> Any:
    texts = card.theme, card.course, card.outcome
    return (texts if any(texts) else None) if part == WHOLE else getattr(card, part)


def centre(vectors: torch.Tensor) -> torch.Tensor:
    """As the features do, so that tuning spends nothing on what all stories share."""
    return normalize(vectors - vectors.mean(dim=0)) if len(vectors) > 1 else vectors

"""What an LLM's cards say, compared as text."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, cast

import numpy as np

from narsim.cards.card import CardedStory
from narsim.encoders.encoders import Encoders
from narsim.features.alignment import Alignment
from narsim.features.encoder import EncoderFeature
from narsim.features.vector import VectorFeature
from narsim.judge.settings import ASPECTS
from narsim.text.masking import Masked


@dataclass(frozen=True, kw_only=True)
class CardText(EncoderFeature):
    """Reads a story's card in its place. A card has no names, so it is not masked unless that is asked."""

    reads_cards = True
    insight = 2
    masked: bool = False
    part: Literal["whole", "theme", "course", "outcome"] = "whole"

    @property
    def aspect(self) -> str | None:
        return None if self.part == "whole" else self.part

    def text(self, story: str) -> Masked:
        parts = [self.aspect] if self.aspect else ASPECTS
        return super().text(" ".join(map(cast(CardedStory, story).part, parts)))


@dataclass(frozen=True)
class CardVector(CardText, VectorFeature):
    kind = "card"

    @property
    def meaning(self) -> str:
        part = f"the {self.aspect} lines of " * bool(self.aspect)
        return f"How alike {part}the cards are. A card is an LLM's summary without names or setting."

    @property
    def advantage(self) -> str:
        return super().advantage or "its card reads more like the anchor's"

    def views(self, stories: Sequence[str], encoders: Encoders) -> list[np.ndarray]:
        return [text.vector[None] for text in self.encode(stories, encoders)]


@dataclass(frozen=True)
class CardAlignment(CardText, Alignment):
    kind = "card_alignment"
    meaning = "How closely each word of one card is matched in the other. Rare words count most."
    advantage = "the words of its card match the anchor's card better"

"""The motifs and the ending that an LLM's cards name."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from narsim.cards.card import Card, card_of
from narsim.cards.motifs import ENDINGS, motif_weights
from narsim.encoders.encoders import Encoders
from narsim.features.vector import Cosine


@dataclass(frozen=True)
class Motifs(Cosine):
    """Centring makes a common motif count for less."""

    kind = "motifs"
    meaning = "The motifs that the cards share. Central and rare ones count most."
    advantage = "its motifs are more like the anchor's"
    reads_cards = True
    centred: bool = True

    def views(self, stories: Sequence[str], encoders: Encoders) -> list[np.ndarray]:
        return [motif_weights((card_of(story) or Card()).motifs)[None] for story in stories]


@dataclass(frozen=True)
class Ending(Cosine):
    kind = "ending"
    meaning = "Whether the cards name the same kind of ending, such as happy or tragic."
    advantage = "its kind of ending is more like the anchor's"
    reads_cards = True
    insight = 2
    centred: bool = True

    @property
    def aspect(self) -> str:
        return "outcome"

    def views(self, stories: Sequence[str], encoders: Encoders) -> list[np.ndarray]:
        endings = [(card_of(story) or Card()).ending for story in stories]
        return [np.array([[float(ending == name) for name in ENDINGS]]) for ending in endings]

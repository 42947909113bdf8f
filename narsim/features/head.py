"""What the tuned encoder's heads tell of a story's card, with no LLM."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from narsim.cards.card import Card
from narsim.cards.motifs import ENDINGS, MOST_MOTIFS, MOTIFS
from narsim.encoders.encoders import Encoders
from narsim.encoders.heads import Part, heads_of, softmax
from narsim.features.vector import VectorFeature
from narsim.judge.settings import ASPECTS

_LEAST_SHARE = 0.3  # of the likeliest motif's probability, for another motif to be named


@dataclass(frozen=True, kw_only=True)
class HeadVector(VectorFeature):
    """The cosine of one head's outputs. For the ending and the motifs, those are roots of probabilities."""

    kind = "head"
    insight = 1
    part: Part

    @property
    def aspect(self) -> str | None:
        return {"ending": "outcome", "motifs": None}.get(self.part, self.part)

    @property
    def is_possible(self) -> bool:
        return self.part in heads_of(self.encoder)

    def views(self, stories: Sequence[str], encoders: Encoders) -> list[np.ndarray]:
        outputs = map(heads_of(self.encoder)[self.part], self.encode(stories, encoders))
        return [(one if self.part in ASPECTS else np.sqrt(softmax(one)))[None] for one in outputs]

    def tags(self, stories: Sequence[str], encoders: Encoders) -> list[Card] | None:
        heads = heads_of(self.encoder)
        if heads.keys().isdisjoint({"ending", "motifs"}):
            return None
        return [
            Card(
                ending=ENDINGS[heads["ending"](text).argmax()] if "ending" in heads else None,
                motifs=likely_motifs(softmax(heads["motifs"](text))) if "motifs" in heads else (),
            )
            for text in self.encode(stories, encoders)
        ]


def likely_motifs(shares: np.ndarray) -> tuple[str, ...]:
    likeliest = np.argsort(-shares, kind="stable")[:MOST_MOTIFS]
    return tuple(MOTIFS[i] for i in likeliest if shares[i] >= _LEAST_SHARE * shares.max())

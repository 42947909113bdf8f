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
_LEAST_BOOST = 1.5
_SUBJECTS = {
    "theme": "the central problems and ideas are",
    "course": "the main events and turning points are",
    "outcome": "the final situations are",
    "ending": "the kinds of ending are, such as happy or tragic",
    "motifs": "the motifs are, such as revenge or homecoming",
}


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
    def meaning(self) -> str:
        return f"How alike {_SUBJECTS[self.part]}, as the encoder reads them."

    @property
    def advantage(self) -> str | None:
        own = {
            "ending": "its ending is of a more similar kind",
            "motifs": "its motifs are more like the anchor's",
        }
        return own.get(self.part, super().advantage)

    @property
    def is_possible(self) -> bool:
        return self.part in heads_of(self.encoder)

    def views(self, stories: Sequence[str], encoders: Encoders) -> list[np.ndarray]:
        outputs = map(heads_of(self.encoder)[self.part], self.encode(stories, encoders))
        return [(one if self.part in ASPECTS else np.sqrt(softmax(one)))[None] for one in outputs]

    def evidence(self, story: str, encoders: Encoders | None = None) -> list[str]:
        """The sentences that get clearly more than an even share of the head's attention."""
        if not encoders:
            return []
        (text,) = self.encode([story], encoders)
        boost = heads_of(self.encoder)[self.part].attention(text) * text.lengths.sum() / text.lengths
        return [self.text(story).original[i] for i in np.flatnonzero(boost > _LEAST_BOOST)]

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

"""How well the words of two stories match each other, in context and in any order."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from narsim.encoders.bi import EncodedText
from narsim.encoders.cross import Pair
from narsim.encoders.encoders import Encoders
from narsim.features.base import Extracted, State, stories_of
from narsim.features.encoder import EncoderFeature
from narsim.features.vector import centre, unit

_MOST_TOKENS = 2048  # of a very long story, the rarest; the cost of a pair grows with their square

Words = tuple[np.ndarray, np.ndarray]  # centred unit rows, and weights that add up to 1


@dataclass(frozen=True)
class Alignment(EncoderFeature):
    """Each distinct token's best cosine in the other story, weighted by its rarity, both ways round."""

    kind = "alignment"

    def extract(self, pairs: Sequence[Pair], encoders: Encoders) -> Extracted:
        stories = stories_of(pairs)
        return dict(zip(stories, self.encode(stories, encoders), strict=True))

    def fit(self, pairs: Sequence[Pair], extracted: Extracted) -> State:
        encoded = [extracted[story] for story in stories_of(pairs)]
        mean = np.mean([unit(text.token_states).mean(axis=0) for text in encoded], axis=0)
        holders = np.bincount(np.concatenate([text.tokens for text in encoded]))
        rarity = np.log((len(encoded) + 2) / (np.append(holders, 0) + 1))  # the last stands for later ids
        return {"mean": mean.astype(np.float32), "rarity": rarity.astype(np.float16)}

    def state_names(self) -> set[str]:
        return {"mean", "rarity"}

    def similarities(self, pairs: Sequence[Pair], extracted: Extracted, state: State) -> np.ndarray:
        return np.array([_match(*(_words(extracted[story], state) for story in pair)) for pair in pairs])


def _words(text: EncodedText, state: State) -> Words:
    rarity = state["rarity"].take(text.tokens, mode="clip").astype(np.float64)
    kept = np.argsort(-rarity, kind="stable")[:_MOST_TOKENS]
    return centre(text.token_states[kept], state), rarity[kept] / rarity[kept].sum()


def _match(anchor: Words, candidate: Words) -> float:
    cosines = anchor[0] @ candidate[0].T
    return float(cosines.max(axis=1) @ anchor[1] + cosines.max(axis=0) @ candidate[1]) / 2

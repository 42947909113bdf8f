"""How well the words of two stories match each other, in context and in any order."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np

from narsim.data.triple import Triple
from narsim.encoders.bi import EncodedText
from narsim.encoders.cross import Pair
from narsim.encoders.encoders import Encoders
from narsim.features.base import Extracted, State, WordMatch, stories_of
from narsim.features.encoder import EncoderFeature
from narsim.features.vector import centre, unit
from narsim.text.written import written_words

_MOST_TOKENS = 2048  # of a very long story, the rarest; the cost of a pair grows with their square
_KEPT = 16  # stories whose prepared tokens are kept, since pairs come in runs with one anchor


class _Tokens(NamedTuple):
    ids: np.ndarray
    rows: np.ndarray  # centred, and of unit length
    weights: np.ndarray  # they add up to 1


@dataclass(frozen=True)
class Alignment(EncoderFeature):
    """Each distinct token's best cosine in the other story, weighted by its rarity, both ways round."""

    kind = "alignment"
    meaning = "How closely each word of one story is matched in the other. Rare words count most."
    advantage = "its words match the anchor's better"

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
        tokens = lru_cache(_KEPT)(lambda story: _tokens(extracted[story], state))
        return np.array([_match(tokens(anchor), tokens(candidate)) for anchor, candidate in pairs])

    def word_matches(
        self, triples: Sequence[Triple], state: State, encoders: Encoders
    ) -> list[tuple[float, list[WordMatch]]]:
        """Punctuation, and the stand-ins for names and places, count in the margin but are not listed."""
        extracted = self.extract(self.pairs(triples), encoders)
        texts = {story: self.text(story) for story in extracted}
        ends = encoders.token_ends(self.encoder, [text.sentences for text in texts.values()])
        words = {story: written_words(text, ends[text.sentences]) for story, text in texts.items()}
        found = []
        for triple, margin in zip(triples, self.margins(triples, extracted, state), strict=True):
            shares: dict[tuple[Literal["a", "b"], str, str], float] = defaultdict(float)
            for side, own, other, share in _leads(*(_tokens(extracted[x], state) for x in triple.stories)):
                anchor, candidate = words[triple.anchor].get(own), words[getattr(triple, side)].get(other)
                if anchor and candidate:
                    shares[side, anchor, candidate] += share
            found.append((float(margin), [WordMatch(*pair, share) for pair, share in shares.items()]))
        return found


def _tokens(text: EncodedText, state: State) -> _Tokens:
    rarity = state["rarity"].take(text.tokens, mode="clip").astype(np.float64)
    kept = np.argsort(-rarity, kind="stable")[:_MOST_TOKENS]
    return _Tokens(
        text.tokens[kept], centre(text.token_states[kept], state), rarity[kept] / rarity[kept].sum()
    )


def _match(anchor: _Tokens, candidate: _Tokens) -> float:
    cosines = anchor.rows @ candidate.rows.T
    return float(cosines.max(axis=1) @ anchor.weights + cosines.max(axis=0) @ candidate.weights) / 2


def _leads(anchor: _Tokens, a: _Tokens, b: _Tokens) -> Iterator[tuple[Literal["a", "b"], int, int, float]]:
    """The margin's terms that a match earns: its side, both tokens, and what it adds for A.

    A token of the anchor earns what it matches better in one candidate than in the other. A candidate's token
    earns what it matches better than both candidates' tokens do on average. What is left of the margin is the
    cost of the candidates' tokens that match worse than that.
    """
    with_a, with_b = anchor.rows @ a.rows.T, anchor.rows @ b.rows.T
    average = (with_a.max(axis=0) @ a.weights + with_b.max(axis=0) @ b.weights) / 2
    for sign, candidate, cosines, rival in ((1, a, with_a, with_b), (-1, b, with_b, with_a)):
        own = np.concatenate([anchor.ids, anchor.ids[cosines.argmax(axis=0)]])
        other = np.concatenate([candidate.ids[cosines.argmax(axis=1)], candidate.ids])
        forward = anchor.weights * (cosines.max(axis=1) - rival.max(axis=1))
        earned = np.concatenate([forward, candidate.weights * (cosines.max(axis=0) - average)]) / 2
        for i in np.flatnonzero(earned > 0):
            yield "a" if sign > 0 else "b", int(own[i]), int(other[i]), sign * float(earned[i])

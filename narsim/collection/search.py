"""The stories closest to a query: shortlisted by their vectors, then scored by the ranker."""

import math
from dataclasses import dataclass
from typing import Self

from narsim.batches import batched
from narsim.collection.corpus import fingerprint
from narsim.collection.index import Index
from narsim.data.cautions import checked_story
from narsim.data.triple import Story, Triple
from narsim.encoders.encoders import Encoders
from narsim.errors import NarSimError
from narsim.model.checkpoint import Checkpoint
from narsim.model.embedding import embed
from narsim.model.explanation import Explanation, explain
from narsim.model.ranker import by_name

SHORTLIST = 50
_LEADING = 3

Shares = dict[str, float]


@dataclass(frozen=True)
class Query:
    text: str
    k: int
    shortlist: int

    @classmethod
    def checked(cls, text: object, k: int, shortlist: int) -> Self:
        """Made before a corpus is indexed, which can take hours."""
        for name, value in {"k": k, "shortlist": shortlist}.items():
            if value < 1:
                raise NarSimError(f"{name} must be at least 1.")
        return cls(checked_story(text, "the query"), k, max(k, shortlist))


@dataclass(frozen=True)
class Match:
    """A sentence of the query and one of the story, each the other's best match."""

    query: str
    story: str
    cosine: float


@dataclass(frozen=True)
class Reason:
    features: list[str]  # those that add most to the score
    sentences: list[Match]  # best first


@dataclass(frozen=True)
class Hit:
    rank: int
    id: str | int | None
    origin: str
    score: float  # two hits' difference is the ranker's log-odds between them, on narrative features
    contributions: Shares  # they add up to `score`
    reason: Reason
    text: str


def search(index: Index, query: Query, checkpoint: Checkpoint, encoders: Encoders) -> list[Hit]:
    """Best first. Of equals, the earlier in the corpus."""
    if index.provenance.checkpoint != fingerprint(checkpoint):
        raise NarSimError("The index was built with another checkpoint. Make one with this model's `index`.")
    nearest = index.nearest(embed([query.text], checkpoint, encoders)[0], query.shortlist)
    scored: list[tuple[Story, Shares]] = []
    for batch in batched((index[position] for position in nearest), encoders.batch_size):
        scored += zip(batch, _contributions(query.text, batch, checkpoint, encoders), strict=True)
    best = sorted(scored, key=lambda pair: -math.fsum(pair[1].values()))[: query.k]
    hits: list[Hit] = []
    for part in batched(best, encoders.batch_size):
        triples = [Triple(query.text, story.text, story.text) for story, _ in part]
        for (story, shares), why in zip(part, explain(triples, checkpoint, encoders), strict=True):
            score, reason = math.fsum(shares.values()), _reason(shares, why)
            hits.append(Hit(len(hits) + 1, story.id, story.origin, score, shares, reason, story.text))
    encoders.report_shortened()
    return hits


def _contributions(
    query: str, stories: list[Story], checkpoint: Checkpoint, encoders: Encoders
) -> list[Shares]:
    pairs = [(query, story.text) for story in stories]
    columns = {
        name: checkpoint.ranker[name].slope
        * feature.similarities(pairs, feature.extract(pairs, encoders), checkpoint.states[name])
        for name, feature in checkpoint.weighted.items()
        if feature.narrative
    }
    return [by_name({name: float(column[i]) for name, column in columns.items()}) for i in range(len(pairs))]


def _reason(shares: Shares, why: Explanation) -> Reason:
    leading = sorted((name for name in shares if shares[name] > 0), key=lambda name: -shares[name])
    matches = [
        Match(why.anchor.sentences[link.anchor], why.a.sentences[link.candidate], link.cosine)
        for link in why.a.links
    ]
    return Reason(leading[:_LEADING], matches)

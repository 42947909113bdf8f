"""The stories closest to a query: shortlisted by their vectors, then scored by the ranker."""

import math
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple, Self

from narsim.batches import batched
from narsim.cards.card import Card
from narsim.collection.corpus import fingerprint
from narsim.collection.index import Index
from narsim.data.cautions import checked_story
from narsim.data.triple import Story, Triple
from narsim.errors import NarSimError
from narsim.model.embedding import embed
from narsim.model.explanation import Explanation, explain
from narsim.model.ranker import by_name
from narsim.model.reader import StoryReader
from narsim.model.wording import cards_of, pair_in_words, shared_motifs

SHORTLIST = 50
_LEADING = 3

Shares = dict[str, float]
JudgedLead = Callable[[Sequence[Triple]], list[float]]


@dataclass(frozen=True)
class Query:
    story: Story
    k: int
    shortlist: int
    rerank: int = 0

    @classmethod
    def checked(cls, text: object, k: int, shortlist: int, rerank: int = 0) -> Self:
        """Made before a corpus is indexed, which can take hours."""
        for name, value, least in (("k", k, 1), ("shortlist", shortlist, 1), ("rerank", rerank, 0)):
            if value < least:
                raise NarSimError(f"{name} must be at least {least}.")
        story = Story(checked_story(text, "the query"), origin="The query")
        return cls(story, k, max(k, shortlist, rerank), rerank)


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
    words: str | None = None  # the shared motifs and the endings
    motifs: list[str] = field(default_factory=list)  # shared with the query


@dataclass(frozen=True)
class Hit:
    rank: int
    id: str | int | None
    origin: str
    score: float  # two hits' difference is the ranker's log-odds between them, on narrative features
    contributions: Shares  # they add up to `score`
    reason: Reason
    text: str
    card: Card | None = None
    query_card: Card | None = None

    def as_row(self) -> dict[str, Any]:
        """Ready for JSON."""
        row = {name: value for name, value in asdict(self).items() if name not in ("card", "query_card")}
        return row | {name: card.as_row() for name in ("card", "query_card") if (card := getattr(self, name))}


class _Scored(NamedTuple):
    story: Story
    text: str  # as the features take it
    shares: Shares


def search(
    index: Index, query: Query, reader: StoryReader, judged_lead: JudgedLead | None = None
) -> list[Hit]:
    """Best first. Of equals, the earlier in the corpus."""
    if index.provenance.checkpoint != fingerprint(reader):
        raise NarSimError("The index was built with another checkpoint. Make one with this model's `index`.")
    checkpoint, encoders = reader.checkpoint, reader.encoders
    (asked,) = reader.texts([query.story])
    nearest = index.nearest(embed([asked], checkpoint, encoders)[0], query.shortlist)
    scored: list[_Scored] = []
    for stories in batched((index[position] for position in nearest), encoders.batch_size):
        texts = reader.texts(stories)
        scored += map(_Scored, stories, texts, _contributions(asked, texts, reader))
    scored = _best_first(scored)
    if judged_lead and query.rerank > 1:
        scored[: query.rerank] = _reranked(asked, scored[: query.rerank], judged_lead)

    hits: list[Hit] = []
    for part in batched(scored[: query.k], encoders.batch_size):
        whys = explain([Triple(asked, one.text, one.text) for one in part], checkpoint, encoders)
        own, *cards = cards_of([asked, *(one.text for one in part)], checkpoint, encoders)
        for (story, _, shares), why, card in zip(part, whys, cards, strict=True):
            score, reason = math.fsum(shares.values()), _reason(shares, why, own, card)
            hits.append(
                Hit(len(hits) + 1, story.id, story.origin, score, shares, reason, story.text, card, own)
            )
    encoders.report_shortened()
    return hits


def _best_first(scored: list[_Scored]) -> list[_Scored]:
    return sorted(scored, key=lambda one: -math.fsum(one.shares.values()))


def _reranked(query: str, best: list[_Scored], judged_lead: JudgedLead) -> list[_Scored]:
    """The judge compares each story with the middle one, so the cost grows only with their number.

    Its shares are shifted to start at zero, so that none of these stories falls below an unjudged one.
    """
    middle = best[len(best) // 2]
    others = [one for one in best if one is not middle]
    leads = judged_lead([Triple(query, one.text, middle.text, origin=one.story.origin) for one in others])
    leads.insert(len(best) // 2, 0.0)
    shifted = [lead - min(leads) for lead in leads]
    return _best_first(
        [one._replace(shares=one.shares | {"judge": x}) for one, x in zip(best, shifted, strict=True)]
    )


def _contributions(query: str, stories: list[str], reader: StoryReader) -> list[Shares]:
    pairs, checkpoint = [(query, story) for story in stories], reader.checkpoint
    columns = {
        name: checkpoint.ranker[name].slope
        * feature.similarities(pairs, feature.extract(pairs, reader.encoders), checkpoint.states[name])
        for name, feature in checkpoint.weighted.items()
        if feature.narrative
    }
    return [by_name({name: float(column[i]) for name, column in columns.items()}) for i in range(len(pairs))]


def _reason(shares: Shares, why: Explanation, query: Card | None, story: Card | None) -> Reason:
    leading = sorted((name for name in shares if shares[name] > 0), key=lambda name: -shares[name])
    matches = [
        Match(why.anchor.sentences[link.anchor], why.a.sentences[link.candidate], link.cosine)
        for link in why.a.links
    ]
    if not (query and story):
        return Reason(leading[:_LEADING], matches)
    words = pair_in_words(query, story, ("the query", "this story"))
    return Reason(leading[:_LEADING], matches, words, shared_motifs(query, story))

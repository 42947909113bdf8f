"""The stories closest to a query: shortlisted by their vectors, then scored by the ranker."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple

from narsim.batches import batched
from narsim.cards.card import Card
from narsim.collection.index import Index
from narsim.collection.names import Name, carried, name_of_story
from narsim.collection.selection import Selection
from narsim.data.triple import Story, Triple
from narsim.model.embedding import embed
from narsim.model.explanation import Explanation, explain
from narsim.model.reader import StoryReader
from narsim.model.scale import is_weak
from narsim.model.scoring import Score, score_pairs
from narsim.model.wording import cards_of, pair_in_words, shared_motifs

SHORTLIST = 50
_LEADING = 3

Shares = dict[str, float]
JudgedLead = Callable[[Sequence[Triple]], list[float]]


class Query(NamedTuple):
    story: Story
    name: Name | None = None  # unless it is a text on its own
    position: int | None = None  # if it is one of the corpus's stories, which is then no hit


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
    percentile: float | None = None  # among unrelated pairs; None if the checkpoint has no scale
    weak: bool | None = None  # whether chance gives as good a hit, in a corpus of this size
    copies: list[Name] = field(default_factory=list)  # the other stories with this very text
    columns: dict[str, Any] = field(default_factory=dict)  # the corpus's other columns
    query: Name | None = None  # its name, unless it is a text on its own
    query_story: Story = field(default=Story(""), repr=False)

    @property
    def story(self) -> Story:
        return Story(self.text, self.id, self.origin, self.columns)

    def as_row(self) -> dict[str, Any]:
        """Ready for JSON."""
        own = asdict(self)
        row = {} if self.query is None else {"query": self.query}
        row |= {name: own[name] for name in ("rank", "id", "origin", "score", "percentile", "weak")}
        row |= carried(self.columns, own)
        row |= {name: own[name] for name in ("copies", "contributions", "reason", "text")}
        return row | {name: card.as_row() for name in ("card", "query_card") if (card := getattr(self, name))}


class _Scored(NamedTuple):
    position: int
    story: Story
    text: str  # as the features take it
    score: Score


def search(
    index: Index, query: Query, wanted: Selection, reader: StoryReader, judged_lead: JudgedLead
) -> list[Hit]:
    """Best first. Of equals, the earlier in the corpus."""
    checkpoint, encoders = reader.checkpoint, reader.encoders
    (asked,) = reader.texts([query.story])

    def others(position: int) -> list[int]:
        return [one for one in index.copies(position) if one != query.position]

    among = wanted.among(index)
    if query.position is not None and len(index.copies(query.position)) == 1:
        among = among[among != query.position]
    nearest = index.nearest(embed([asked], checkpoint, encoders)[0], wanted.shortlist, among)
    scored: list[_Scored] = []
    for positions in batched(nearest, encoders.batch_size):
        stories = [index[others(position)[0]] for position in positions]
        texts = reader.texts(stories)
        scores = score_pairs([(asked, text) for text in texts], checkpoint, encoders)
        scored += map(_Scored, positions, stories, texts, scores)
    scored = _best_first(scored)
    if wanted.rerank > 1 and scored:
        scored[: wanted.rerank] = _reranked(asked, scored[: wanted.rerank], judged_lead)

    hits: list[Hit] = []
    for part in batched(scored[: wanted.k], encoders.batch_size):
        whys = explain([Triple(asked, one.text, one.text) for one in part], checkpoint, encoders)
        own, *cards = cards_of([asked, *(one.text for one in part)], checkpoint, encoders)
        for (position, story, _, score), why, card in zip(part, whys, cards, strict=True):
            hit = Hit(
                rank=len(hits) + 1,
                id=story.id,
                origin=story.origin,
                score=score.total,
                contributions=score.contributions,
                reason=_reason(score.contributions, why, own, card),
                text=story.text,
                card=card,
                query_card=own,
                percentile=score.percentile,
                weak=is_weak(score.percentile, len(among)),
                copies=[name_of_story(index[copy]) for copy in others(position)[1:]],
                columns=dict(story.extra),
                query=query.name,
                query_story=query.story,
            )
            hits.append(hit)
    return hits


def _best_first(scored: list[_Scored]) -> list[_Scored]:
    return sorted(scored, key=lambda one: -one.score.total)


def _reranked(query: str, best: list[_Scored], judged_lead: JudgedLead) -> list[_Scored]:
    """The judge compares each story with the middle one, so the cost grows only with their number.

    Its shares are shifted to start at zero, so that none of these stories falls below an unjudged one.
    """
    middle = best[len(best) // 2]
    others = [one for one in best if one is not middle]
    leads = judged_lead([Triple(query, one.text, middle.text, origin=one.story.origin) for one in others])
    leads.insert(len(best) // 2, 0.0)

    def judged(one: _Scored, lead: float) -> _Scored:
        shares = one.score.contributions | {"judge": lead - min(leads)}
        return one._replace(score=replace(one.score, contributions=shares))

    return _best_first([*map(judged, best, leads)])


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

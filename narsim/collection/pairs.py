"""The most alike pairs of a collection, or between two: shortlisted by their vectors, then scored."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from narsim.batches import batched
from narsim.collection.index import Index
from narsim.collection.names import Name, carried, name_of_story
from narsim.collection.neighbours import closest_pairs
from narsim.collection.selection import Selection
from narsim.data.triple import Story
from narsim.encoders.cross import Pair
from narsim.model.likeness import Likeness, likenesses
from narsim.model.reader import StoryReader
from narsim.model.scoring import score_pairs
from narsim.progress import progress_bar

Positions = tuple[int, int]


def usual_shortlist(k: int) -> int:
    return max(500, 10 * k)


@dataclass(frozen=True)
class StoryPair(Likeness):
    rank: int
    a_story: Story
    b_story: Story
    a_copies: list[Name]  # the other stories with a's very text
    b_copies: list[Name]

    @property
    def a(self) -> Name:
        return name_of_story(self.a_story)

    @property
    def b(self) -> Name:
        return name_of_story(self.b_story)

    def as_row(self) -> dict[str, Any]:
        row: dict[str, Any] = {"rank": self.rank, "a": self.a, "b": self.b}
        row |= {one.name: getattr(self, one.name) for one in fields(Likeness)}
        for side, story, copies in (("a_", self.a_story, self.a_copies), ("b_", self.b_story, self.b_copies)):
            own = {f"{side}copies": copies, f"{side}origin": story.origin, f"{side}text": story.text}
            row |= carried(story.extra, own, side) | own
        return row


def find_pairs(
    index: Index, other: Index | None, wanted: Selection, copies: bool, reader: StoryReader
) -> list[StoryPair]:
    """Best first. With `other`, each pair has a story of each. `copies` admits pairs of the same text."""
    right = other or index

    def texts(pairs: list[Positions]) -> list[Pair]:
        firsts, seconds = [index[i] for i, _ in pairs], [right[j] for _, j in pairs]
        return list(zip(reader.texts(firsts), reader.texts(seconds), strict=True))

    def copies_of(source: Index, position: int, pair: Positions) -> list[Name]:
        shown = (position,) if other else pair
        return [name_of_story(source[one]) for one in source.copies(position) if one not in shown]

    shortlisted, scores = sorted(shortlist(index, other, wanted, copies)), dict[Positions, float]()
    with progress_bar(len(shortlisted), "Scoring", "pair") as bar:
        for batch in batched(shortlisted, reader.encoders.batch_size):
            scored = score_pairs(texts(batch), reader.checkpoint, reader.encoders, symmetric=True)
            scores |= {pair: score.total for pair, score in zip(batch, scored, strict=True)}
            bar.update(len(batch))
    best = sorted(scores, key=lambda pair: -scores[pair])[: wanted.k]
    return [
        StoryPair(
            **vars(likeness),
            rank=rank,
            a_story=index[i],
            b_story=right[j],
            a_copies=copies_of(index, i, (i, j)),
            b_copies=copies_of(right, j, (i, j)),
        )
        for rank, ((i, j), likeness) in enumerate(zip(best, likenesses(texts(best), reader), strict=True), 1)
    ]


def shortlist(index: Index, other: Index | None, wanted: Selection, copies: bool = True) -> list[Positions]:
    """The pairs with the nearest vectors. A text counts once, so its copies make one pair among them."""
    left = wanted.among(index)
    if other is None:
        pairs = left[closest_pairs(index.vectors[left], wanted.shortlist)].tolist()
        digests, counts = np.unique(index.digests, return_counts=True)
        repeated = left[np.isin(index.digests[left], digests[counts > 1])][: wanted.shortlist * copies]
        return [(i, j) for i, j in pairs + [index.copies(position)[:2] for position in repeated]]
    right = wanted.among(other)
    same = 0 if copies else len(np.intersect1d(index.digests[left], other.digests[right]))
    moved = other.vectors[right] @ (other.basis.T @ index.basis)  # into the first index's axes
    found = closest_pairs(index.vectors[left], wanted.shortlist + same, moved)
    across = zip(left[found[:, 0]].tolist(), right[found[:, 1]].tolist(), strict=True)
    return [(i, j) for i, j in across if copies or index.digests[i] != other.digests[j]][: wanted.shortlist]

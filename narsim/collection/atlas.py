"""A whole collection at a glance: each story's place on a map, its group, its card and its neighbours."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from narsim.cards.card import Card
from narsim.collection.corpus import open_index
from narsim.collection.groups import Group, name_groups, traits_of
from narsim.collection.layout import lay_out, usual_groups
from narsim.collection.names import Name, carried, name_of_story
from narsim.collection.nearest import Comparer, Scores
from narsim.data.checked import is_path
from narsim.data.roles import ColumnNames
from narsim.data.sources import read_stories
from narsim.data.triple import Story
from narsim.errors import NarSimError
from narsim.model.aspects import each_aspect
from narsim.model.checkpoint import Checkpoint
from narsim.model.reader import StoryReader
from narsim.progress import log

MOST_STORIES = 20_000
NEIGHBOURS, CANDIDATES = 10, 20  # in a list, and in the shortlist for it
OVERALL = "overall"


class Neighbour(NamedTuple):
    position: int  # in the corpus, and so in `Atlas.places`
    id: Name
    score: float
    percentile: float | None  # among unrelated pairs; None if the checkpoint has no scale
    aspect_percentiles: dict[str, float]  # of an overall neighbour
    sentences: tuple[int, ...]  # without whole cards: which of the story's and of its own match best


@dataclass(frozen=True)
class Place:
    story: Story
    x: float  # from 0 to 1, as is y
    y: float
    group: Group
    card: Card | None
    neighbours: dict[str, list[Neighbour]]  # by `overall` or an aspect, the map's own first
    original: int  # the position of the first story with this very text

    def as_row(self) -> dict[str, Any]:
        row: dict[str, Any] = {
            "id": name_of_story(self.story),
            "group": self.group.name,
            "x": self.x,
            "y": self.y,
        }
        row |= self.card.as_row() if self.card else {}
        row["neighbours"] = {name: [one.id for one in found] for name, found in self.neighbours.items()}
        return row | carried(self.columns, {*row, "text"}) | {"text": self.story.text}

    @property
    def columns(self) -> dict[str, Any]:
        """The story's other columns, less those that repeat its card, as in a file of cards."""
        card = self.card.as_row() if self.card else {}
        return {
            name: cell for name, cell in self.story.extra.items() if name not in card or card[name] != cell
        }


@dataclass(frozen=True)
class Atlas:
    title: str
    aspect: str | None
    places: list[Place] = field(repr=False)  # in the corpus's order
    groups: list[Group] = field(repr=False)  # the largest first
    rough: tuple[str, ...] = ()  # the aspects that the checkpoint finds by word lists

    def __iter__(self) -> Iterator[Place]:
        return iter(self.places)

    def __len__(self) -> int:
        return len(self.places)


def build_atlas(
    corpus: Any, reader: StoryReader, columns: ColumnNames, groups: int | None, k: int, shortlist: int
) -> Atlas:
    """Stories with the very same text share a place, and count once as neighbours."""
    for name, value in (("groups", groups), ("k", k), ("shortlist", shortlist)):
        if value is not None and value < 1:
            raise NarSimError(f"{name} must be at least 1.")
    stories = read_stories(corpus, columns=columns)
    _check_size(stories.name, len(stories), len({story.text for story in stories}), groups)
    index = open_index(stories, reader)
    everyone, firsts = list(index), index.originals.tolist()
    distinct, vectors = [everyone[position] for position in firsts], index.vectors[firsts]
    cards = [card for batch in reader.batches(distinct, "Describing") for card in reader.any_cards(batch)]

    log.info("Drawing the map of %s stories.", f"{len(distinct):,}")
    points, labels = lay_out(vectors, groups or usual_groups(len(distinct)))
    comparer = Comparer(reader.texts(distinct), np.lexsort((points[:, 0], labels)), reader.encoders)
    names = [(position, name_of_story(everyone[position])) for position in firsts]
    aspects = each_aspect(reader.checkpoint, bool(reader.cards))
    lists = _neighbour_lists(comparer, reader, aspects, vectors, names, k, shortlist)
    reader.encoders.report_shortened()

    row_of = {story.text: row for row, story in enumerate(distinct)}
    rows, aspect = [row_of[story.text] for story in everyone], reader.checkpoint.aspect
    tags = [card or Card() for card in cards] if any(cards) else cards
    named = name_groups(labels[rows], [traits_of(distinct[row].text, tags[row], aspect) for row in rows])
    xs, ys = points.astype(float).round(4).T.tolist()
    places = [
        Place(story, xs[row], ys[row], named[labels[row]], cards[row], lists[row], firsts[row])
        for story, row in zip(everyone, rows, strict=True)
    ]
    title = Path(corpus).name if is_path(corpus) and corpus != "-" else ""
    rough = [name for name, one in aspects.items() if not any(x.insight for x in one.features.values())]
    return Atlas(title or "Stories", aspect, places, [*named.values()], tuple(rough))


def _check_size(name: str, count: int, distinct: int, groups: int | None) -> None:
    """Before the stories are encoded, which can take hours."""
    if count > MOST_STORIES:
        raise NarSimError(
            f"{name}: has {count:,} stories, and an atlas holds at most {MOST_STORIES:,}. "
            "Map a part of it. `narsim search` and `narsim pairs` take any number."
        )
    if distinct < 2:
        raise NarSimError(f"{name}: an atlas needs at least two different stories.")
    if groups and groups > distinct:
        raise NarSimError(f"{name}: has {distinct:,} different stories, too few for groups={groups}.")


def _neighbour_lists(
    comparer: Comparer,
    reader: StoryReader,
    aspects: Mapping[str, Checkpoint],
    vectors: np.ndarray,
    names: Sequence[tuple[int, Name]],
    k: int,
    shortlist: int,
) -> list[dict[str, list[Neighbour]]]:
    """`names` has each distinct story's position in the corpus, and what it is called."""
    checkpoint = reader.checkpoint
    own = checkpoint.aspect or OVERALL
    others = {name: one for name, one in aspects.items() if name != own}
    found: dict[str, Scores] = {own: comparer.nearest(checkpoint, vectors, k, shortlist)}
    parts = {}
    for name, narrowed in others.items():
        found[name] = comparer.nearest(narrowed, comparer.vectors(narrowed), k, shortlist)
        if own == OVERALL and narrowed.scale:
            parts[name] = comparer.score(narrowed, found[own].positions).percentiles
    sentences = {} if reader.cards else comparer.closest_sentences(checkpoint, found)

    def neighbour(name: str, place: tuple[int, int]) -> Neighbour:
        positions, scores, percentiles = found[name]
        position, called = names[int(positions[place])]
        return Neighbour(
            position,
            called,
            float(scores[place]),
            None if percentiles is None else float(percentiles[place]),
            {
                aspect: float(table[place])
                for aspect, table in parts.items()
                if name == own and table is not None
            },
            tuple(sentences[name][place].tolist()) if sentences else (),
        )

    count = found[own].positions.shape[1]
    return [
        {name: [neighbour(name, (row, column)) for column in range(count)] for name in found}
        for row in range(len(names))
    ]

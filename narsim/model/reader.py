"""From stories to what a checkpoint makes of each alone: its card and its vector."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from narsim.cards.card import Card
from narsim.cards.supply import CardSupply
from narsim.data.triple import Story, Triple
from narsim.encoders.encoders import Encoders
from narsim.errors import NarSimError
from narsim.model.checkpoint import Checkpoint
from narsim.model.embedding import embed
from narsim.model.wording import cards_of
from narsim.progress import in_steps


@dataclass(frozen=True)
class StoryReader:
    checkpoint: Checkpoint
    encoders: Encoders
    cards: CardSupply | None = None  # where the checkpoint reads cards

    def locally(self) -> Self:
        """In this process, for work that is not worth a cluster."""
        if type(self.encoders) is Encoders:
            return self
        return replace(self, encoders=Encoders(self.encoders.cache.path.parent, self.encoders.compute))

    @property
    def step(self) -> int:
        """The stories to read at once. An LLM takes many, to keep its connections busy."""
        if self.cards and self.cards.settings.asks_llm:
            return self.encoders.batch_size
        return min(self.encoders.batch_size, 2 * self.encoders.step)  # a step of triples has as many

    def batches(self, stories: Iterable[Story], activity: str = "Reading") -> Iterator[list[Story]]:
        """`stories` is gone through twice, so that missing cards are known before other work starts."""
        if self.cards:
            self.cards.obtain(stories)
        return in_steps(stories, self.step, activity, "story")

    def texts(self, stories: Sequence[Story]) -> list[str]:
        """As the features take them."""
        return list(self.cards.attach(stories) or ()) if self.cards else [story.text for story in stories]

    def triples(self, triples: Sequence[Triple]) -> Sequence[Triple] | None:
        """As the features take them. None, within `collecting`, while a card awaits a batch."""
        return self.cards.attach_to_triples(triples) if self.cards else triples

    def vectors(self, stories: Sequence[Story]) -> np.ndarray:
        return embed(self.texts(stories), self.checkpoint, self.encoders)

    def any_cards(self, stories: Sequence[Story]) -> list[Card | None]:
        """Full cards, tags alone, or None for each, as the checkpoint allows."""
        return cards_of(self.texts(stories), self.checkpoint, self.encoders)

    def describe(self, stories: Sequence[Story]) -> list[Card | None]:
        cards = self.any_cards(stories)
        if not self.cards and not any(cards):
            raise NarSimError(
                "This checkpoint cannot describe stories. Have an LLM do it, with experiment=cards."
            )
        return cards

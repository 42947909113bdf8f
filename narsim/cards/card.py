"""A card is one story with its names and setting taken away."""

from dataclasses import dataclass
from typing import Any, Self

from narsim.judge.settings import ASPECTS
from narsim.text.components import select
from narsim.text.masking import mask


@dataclass(frozen=True)
class Card:
    """Without an LLM, a card has only its ending and motifs."""

    theme: str | None = None
    course: str | None = None
    outcome: str | None = None
    ending: str | None = None
    motifs: tuple[str, ...] = ()  # the most central first

    def as_row(self) -> dict[str, Any]:
        """The fields that it has, ready for JSON."""
        filled = {name: value for name, value in vars(self).items() if value is not None}
        return filled | {"motifs": list(self.motifs)}


class CardedStory(str):
    """A story's text that carries its card, so that features get both in the pairs that they compare."""

    card: Card | None  # None if it was refused, and `cards.fallback` let the run go on

    @classmethod
    def of(cls, text: str, card: Card | None) -> Self:
        story = cls(text)
        story.card = card
        return story

    def part(self, aspect: str) -> str:
        """The card's theme, course or outcome as a sentence. Without a card, the story's own stand in."""
        if self.card:
            return getattr(self.card, aspect).rstrip(".") + "."
        sentences = mask(self).sentences
        chosen = select(("theme", "plot", "outcome")[ASPECTS.index(aspect)], sentences)
        return " ".join(sentences[i] for i in chosen)


def card_of(story: str) -> Card | None:
    return story.card if isinstance(story, CardedStory) else None

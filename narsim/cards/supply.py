"""Where a run's cards come from: files, an LLM, or both."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field

from narsim.batches import batched
from narsim.cards.card import Card, CardedStory
from narsim.cards.files import read_cards, report_dropped
from narsim.cards.motifs import sort_out
from narsim.cards.prompt import INSTRUCTIONS
from narsim.cards.writer import CardWriter
from narsim.data.checked import each_source
from narsim.data.triple import Story, Triple
from narsim.encoders.settings import Compute
from narsim.errors import NarSimError
from narsim.llm.batch.pending import collecting
from narsim.llm.checked import CheckedSettings
from narsim.llm.cost import Estimate, Usage
from narsim.llm.faults import NoAnswer
from narsim.llm.settings import LLMSettings
from narsim.progress import log

_AT_ONCE = 2048  # stories


@dataclass(frozen=True)
class CardSettings(CheckedSettings):
    """Where cards come from. The LLM is the one that `JudgeSettings` names."""

    section = "cards"

    file: Any = None  # a path, a list of paths, or cards in a list or a DataFrame
    write_missing: bool = False  # with a file: have the LLM write the cards that it lacks
    fallback: bool = False  # go on without the card of a story that the LLM refuses
    part_size: Annotated[int, Field(ge=1000)] = 10_000  # characters in one prompt

    @classmethod
    def of(cls, given: Any) -> Self:
        """Settings, or just the `file`."""
        return given if isinstance(given, cls) else cls() if given is None else cls(file=given)

    @property
    def asks_llm(self) -> bool:
        return self.file is None or self.write_missing


class CardSupply:
    def __init__(
        self, settings: CardSettings, llm: LLMSettings, cache_dir: Path, compute: Compute, usage: Usage
    ) -> None:
        self.settings, self._fell_back = settings, 0
        self._filed = {} if settings.file is None else read_cards(each_source(settings.file))
        self._writer = (
            CardWriter(llm, settings.part_size, cache_dir, compute, usage) if settings.asks_llm else None
        )

    def attach(self, stories: Sequence[Story]) -> list[CardedStory] | None:
        """The texts with their cards. None, within `collecting`, while any card awaits a batch."""
        missing = self._missing(stories)
        cards: dict[str, Card | None] = {}

        def give_up(position: int, reason: NoAnswer) -> None:
            self._give_up(missing[position], reason)
            cards[missing[position].text] = None

        dropped = Counter[str]()
        replies = self._writer.write([story.text for story in missing], give_up) if self._writer else []
        for story, reply in zip(missing, replies, strict=True):
            if reply:
                motifs, unknown = sort_out(reply["motifs"])
                cards[story.text] = Card(**reply | {"motifs": motifs})
                dropped.update(unknown)
        report_dropped(dropped, "the LLM's cards")
        if len(cards) < len(missing):
            return None
        return [
            CardedStory.of(story.text, self._filed.get(story.text) or cards[story.text]) for story in stories
        ]

    def attach_to_triples(self, triples: Sequence[Triple]) -> list[Triple] | None:
        if (texts := self.attach(stories_in(triples))) is None:
            return None
        threes = zip(triples, batched(texts, 3), strict=True)
        return [replace(triple, anchor=anchor, a=a, b=b) for triple, (anchor, a, b) in threes]

    def obtain(self, stories: Iterable[Story]) -> None:
        """Get every card before other work starts, so that one round of batch files asks for them all."""
        if not self._writer or self._writer.settings.backend == "batch":
            with collecting():
                for batch in batched(stories, _AT_ONCE):
                    self.attach(batch)

    def estimate(self, stories: Iterable[Story]) -> Estimate:
        missing = [story.text for story in self._missing(stories)]
        return self._writer.estimate(missing) if self._writer else Estimate()

    def identity(self) -> str:
        """Changes when the cards could, so that an index built on others is not used."""
        writer = self._writer and (self._writer.settings.endpoint, self._writer.settings.model, INSTRUCTIONS)
        parts = sorted(self._filed.items()), writer, self.settings.part_size, self.settings.fallback
        return hashlib.sha256(ascii(parts).encode()).hexdigest()

    def _missing(self, stories: Iterable[Story]) -> list[Story]:
        first: dict[str, Story] = {}
        for story in stories:
            if story.text not in self._filed:
                first.setdefault(story.text, story)
        if first and not self._writer:
            raise NarSimError(
                f"{next(iter(first.values())).origin}: cards.file has no card for this story. Add one with "
                "`narsim describe`, or set cards.write_missing=true to have the LLM write it."
            )
        return list(first.values())

    def _give_up(self, story: Story, reason: NoAnswer) -> None:
        problem = f"{story.origin}: no card could be written: {reason}."
        if not self.settings.fallback:
            advice = "The cards so far are stored. Run again, or set cards.fallback=true to go on without it."
            raise NarSimError(f"{problem}\n{advice}") from None
        self._fell_back += 1
        if self._fell_back <= 3:
            log.warning("%s The story's own sentences stand in.", problem)
        elif self._fell_back == 4:
            log.warning("More stories have no card. The results mark each with `fallback`.")


def stories_in(triples: Iterable[Triple]) -> list[Story]:
    """Three for each triple, with their places for messages."""
    return [
        Story(text, origin=f"{triple.origin or 'A triple'}, {role}")
        for triple in triples
        for text, role in zip(triple.stories, ("the anchor", "story A", "story B"), strict=True)
    ]

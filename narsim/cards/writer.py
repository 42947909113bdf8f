"""Have an LLM write cards. Each answer is stored, so a story is paid for once."""

import asyncio
import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from narsim.batches import batched
from narsim.cards.prompt import CARD, EXAMPLE, about_cards, about_part, about_story
from narsim.encoders.chunking import pack
from narsim.encoders.settings import Compute
from narsim.judge.replies import FORMS as VOTE_FORMS
from narsim.llm.chat import Answer, Messages, Request
from narsim.llm.client import LLM, Ask
from narsim.llm.cost import Estimate, Usage
from narsim.llm.faults import NoAnswer
from narsim.llm.settings import LLMSettings
from narsim.text.sentences import split_sentences

FORMS = {**VOTE_FORMS, CARD.name: CARD}  # every kind of paid answer
_CARDS_AT_ONCE = 12  # that one prompt joins


class CardWriter:
    def __init__(
        self, settings: LLMSettings, part_size: int, cache_dir: Path, compute: Compute, usage: Usage
    ) -> None:
        self.settings, self._part_size = settings, part_size
        self._arguments = settings, part_size, Path(cache_dir).absolute(), compute, usage
        self._llm = LLM(settings, cache_dir, FORMS, compute, usage)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """A copy opens its own connections."""
        return CardWriter, self._arguments

    def write(self, stories: Sequence[str], give_up: Callable[[int, NoAnswer], None]) -> list[Answer | None]:
        """Each story's reply. None for one that was given up, or that awaits a batch."""
        return self._llm.run(self._card, stories, give_up, "Describing", "story")

    def estimate(self, stories: Sequence[str]) -> Estimate:
        """What `write` would ask for. It makes no call."""
        missing: list[Request] = []
        stored: list[Request] = []

        async def rehearse() -> None:
            with self._llm.known_answers() as look_up:

                async def pretend(requests: Sequence[Request]) -> list[Answer]:
                    answers = [look_up(request) for request in requests]
                    for request, answer in zip(requests, answers, strict=True):
                        (stored if answer else missing).append(request)
                    return [answer or EXAMPLE for answer in answers]

                for story in stories:
                    await self._card(story, pretend)

        with ThreadPoolExecutor(1) as thread:  # this one may already run a loop, as a notebook's does
            thread.submit(asyncio.run, rehearse()).result()
        return Estimate.of(missing, missing, len(stored))

    async def _card(self, story: str, ask: Ask) -> Answer:
        """A long story's parts each get a card, and those are joined until one is left."""
        parts = split_story(story, self._part_size)
        chats = [about_part(part, number, len(parts)) for number, part in enumerate(parts, 1)]
        cards = await ask(self._requests(chats if len(parts) > 1 else [about_story(story)]))
        while len(cards) > 1:
            size = math.ceil(len(cards) / math.ceil(len(cards) / _CARDS_AT_ONCE))
            cards = await ask(self._requests([about_cards(group) for group in batched(cards, size)]))
        return cards[0]

    def _requests(self, chats: Sequence[Messages]) -> list[Request]:
        return [self._llm.request(CARD, chat) for chat in chats]


def split_story(story: str, size: int) -> list[str]:
    """Parts of like length and at most `size` characters, cut between sentences where that is possible."""
    if len(story) <= size:
        return [story]
    room = min(size, math.ceil(1.1 * len(story) / math.ceil(len(story) / size)))
    sentences = [list(map(ord, f"{sentence} ")) for sentence in split_sentences(story)]
    return ["".join(map(chr, chunk.tokens)).strip() for chunk in pack(sentences, room)]

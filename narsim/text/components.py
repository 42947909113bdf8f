"""The four narrative components of the Duluth paper, each a choice of sentences."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Literal

from narsim.text.lexicon import hits, words

Component = Literal["theme", "plot", "emotion", "outcome"]
THEME_WINDOW = 3
ENDING = 2


def select(component: Component, sentences: Sequence[str]) -> list[int]:
    """The positions of a component's sentences.

    A component is never empty: the outcome falls back on the last two sentences, the others on the story.
    """
    everything = list(range(len(sentences)))
    counts = [_counts(sentence) for sentence in sentences]
    match component:
        case "theme":
            return _most_intense(counts)
        case "plot":
            return [i for i in everything if counts[i]["event"]] or everything
        case "emotion":
            return [i for i in everything if counts[i]["emotion"]] or everything
        case "outcome":
            ending = everything[-ENDING:]
            return [i for i in ending if counts[i]["event"] or counts[i]["outcome"]] or ending


def _most_intense(counts: list[dict[str, int]]) -> list[int]:
    """The run of sentences with the most listed words per word; of equals, the first."""

    def intensity(start: int) -> float:
        window = counts[start : start + THEME_WINDOW]
        listed = sum(count["event"] + count["emotion"] + count["outcome"] for count in window)
        return listed / max(1, sum(count["words"] for count in window))

    start = max(range(max(1, len(counts) - THEME_WINDOW + 1)), key=intensity)
    if intensity(start) == 0:
        return list(range(len(counts)))
    return list(range(start, min(len(counts), start + THEME_WINDOW)))


@lru_cache(maxsize=8192)
def _counts(sentence: str) -> dict[str, int]:
    listed = {name: hits(name, sentence) for name in ("event", "emotion", "outcome")}
    return listed | {"words": len(words(sentence))}

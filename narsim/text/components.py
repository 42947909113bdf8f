"""The four narrative components of the Duluth paper, each a choice of sentences."""

from collections.abc import Sequence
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
    match component:
        case "theme":
            return _most_intense(sentences)
        case "plot":
            return [i for i in everything if hits("event", sentences[i])] or everything
        case "emotion":
            return [i for i in everything if hits("emotion", sentences[i])] or everything
        case "outcome":
            ending = everything[-ENDING:]
            return [
                i for i in ending if hits("event", sentences[i]) or hits("outcome", sentences[i])
            ] or ending


def _most_intense(sentences: Sequence[str]) -> list[int]:
    """The run of sentences with the most listed words per word; of equals, the first."""
    listed = [sum(hits(name, sentence) for name in ("event", "emotion", "outcome")) for sentence in sentences]
    sizes, positions = [len(words(sentence)) for sentence in sentences], list(range(len(sentences)))
    windows = [positions[start : start + THEME_WINDOW] for start in positions[: 1 - THEME_WINDOW] or [0]]
    best = max(windows, key=lambda run: sum(listed[i] for i in run) / max(1, sum(sizes[i] for i in run)))
    return best if any(listed) else positions

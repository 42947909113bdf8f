"""What a story of a collection is called, and which story a name means."""

import difflib
import unicodedata
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

from narsim.data.triple import Story
from narsim.errors import NarSimError, brief
from narsim.files.columns import matching
from narsim.files.rows import is_blank

Name = str | int
_LISTED = 5


def name_of_story(story: Story) -> Name:
    """Its id, or else its file and line."""
    return story.origin if story.id is None else story.id


def heading(story: Story) -> str:
    """For a reader: a title beside the id, and no folders."""
    name = Path(story.origin).name if story.id is None else str(story.id)
    return " ".join((f"{title} ({name})" if (title := title_of(story)) else name).split())


def locate(stories: Iterable[Story], wanted: Name) -> tuple[int, Story]:
    """By its id, else by its id or title in any letter case, else by its place, such as `line 75`."""
    name, known = str(wanted).strip(), list[str]()
    tiers: list[list[tuple[int, Story]]] = [[], [], []]
    for position, story in enumerate(stories):
        own = [str(one) for one in (story.id, title_of(story)) if one is not None]
        known += own
        fits = (
            story.id is not None and str(story.id) == name,
            _plain(name) in map(_plain, own),
            story.origin == name or story.origin.endswith((f", {name}", f"/{name}")),
        )
        if any(fits):
            tiers[fits.index(True)].append((position, story))
    if not (found := next(filter(None, tiers), None)):
        near = " or ".join(map(brief, difflib.get_close_matches(name, set(known), 3)))
        advice = f"Did you mean {near}?" if near else "Give its id, its title, or its place, as in 'line 75'."
        raise NarSimError(f"No story of the corpus is called {brief(name)}. {advice}")
    if len({story.text for _, story in found}) > 1:
        places = " or ".join(repr(story.origin.rpartition(", ")[2]) for _, story in found[:_LISTED])
        raise NarSimError(
            f"{len(found)} stories are called {brief(name)}. Give one's place instead: {places}."
        )
    return found[0]


def _plain(name: str) -> str:
    """As someone would type it: a pasted title may hold odd spaces, or accents in two pieces."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def carried(columns: Mapping[str, Any], taken: Collection[str], prefix: str = "") -> dict[str, Any]:
    """A story's other columns in a result's row. One called like a field, `score`, is `columns.score`."""
    return {
        f"{prefix}{'columns.' * (prefix + name in taken)}{name}": value for name, value in columns.items()
    }


def title_of(story: Story) -> str | None:
    names = list(story.extra)
    titles = [story.extra[names[i]] for wanted in ("title", "name") for i in matching([wanted], names)]
    return next((str(title).strip() for title in titles if not is_blank(title)), None)

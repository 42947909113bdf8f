"""The atlas as one page that needs no server and no network."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from narsim.collection.atlas import Atlas, Neighbour, Place
from narsim.collection.names import title_of
from narsim.data.triple import Story
from narsim.errors import NarSimError
from narsim.files.atomic import atomic_file
from narsim.files.outputs import is_page, suffix_of, write_results
from narsim.model.scale import CLOSE
from narsim.model.wording import ENDS
from narsim.report.facets import facets
from narsim.report.page import render
from narsim.text.masking import mask

_TABLES = (".csv", ".tsv", ".xlsx", ".jsonl")


def check_name(path: str | Path) -> None:
    if not (is_page(path) or suffix_of(path) in _TABLES or path == "-"):
        raise NarSimError(f"{path}: name a .html file for the page, or .csv, .xlsx or .jsonl for a table.")


def write_atlas(atlas: Atlas, path: str | Path, title: str | None = None) -> None:
    """The page, to a .html file. A .csv, .tsv, .xlsx or .jsonl file gets a row for each story."""
    check_name(path)
    if not is_page(path):
        write_results(atlas, path)
        return
    page = render("atlas/atlas.html", title=title or atlas.title, atlas=atlas_data(atlas))
    with atomic_file(path) as file:
        file.write(page)


def atlas_data(atlas: Atlas) -> dict[str, Any]:
    """Stories and neighbours are lists, not objects, which keeps a large page small."""
    groups = {group.name: number for number, group in enumerate(atlas.groups)}
    keys = _keys([place.story for place in atlas])
    ids = [str(place.story.id) for place in atlas if place.story.id is not None]
    has_titles = 2 * sum(map(str.isdigit, ids)) < len(ids)
    return {
        "aspect": atlas.aspect,
        "lists": list(atlas.places[0].neighbours),
        "parts": list(_first_neighbour(atlas.places[0]).aspect_percentiles),
        "rough": atlas.rough,
        "tagged": any(place.card for place in atlas),
        "close": CLOSE,
        "ends": list(ENDS.items()),
        "groups": [[group.name, list(group.traits.items())] for group in atlas.groups],
        "columns": facets([place.columns for place in atlas]),
        "stories": [
            [
                key,
                _title(place.story, has_titles),
                mask(place.story.text).original if _first_neighbour(place).sentences else [place.story.text],
                place.x,
                place.y,
                groups[place.group.name],
                place.card and place.card.as_row(),
                place.original,
                [[*map(_listed, found)] for found in place.neighbours.values()],
            ]
            for key, place in zip(keys, atlas, strict=True)
        ],
    }


def _first_neighbour(place: Place) -> Neighbour:
    return next(iter(place.neighbours.values()))[0]


def _listed(neighbour: Neighbour) -> list[Any]:
    """Percentiles are in tenths, rounded down."""
    percentiles = [neighbour.percentile, *neighbour.aspect_percentiles.values()]
    tenths = [None if one is None else int(one * 10 + 1e-6) for one in percentiles]
    return [neighbour.position, *tenths, *neighbour.sentences]


def _name(story: Story) -> str:
    """Its id or its line. The page names no folder of its maker's."""
    return story.origin.rpartition(", ")[2] if story.id is None else str(story.id)


def _title(story: Story, has_titles: bool) -> str:
    """The first words stand in for a bare number, unless most ids are titles, as "1984" may be."""
    if title := title_of(story):
        return title
    if story.id is None or (str(story.id).isdigit() and not has_titles):
        return f"“{' '.join(story.text.split()[:7])[:60].rstrip('.,;:')}…”"
    return str(story.id)


def _keys(stories: Sequence[Story]) -> list[str]:
    """What a link calls each story. Of several with one name, the second is `NAME (2)`."""
    keys, repeats = dict[str, None](), Counter[str]()
    for name in map(_name, stories):
        key = name
        while key in keys:
            repeats[name] += 1
            key = f"{name} ({repeats[name] + 1})"
        keys[key] = None
    return list(keys)

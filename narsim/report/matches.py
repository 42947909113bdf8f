"""Hits, pairs and likenesses for a reader: in the terminal, or as a page."""

import shutil
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Self

from jinja2 import Template

from narsim.collection.names import Name, heading
from narsim.collection.pairs import StoryPair
from narsim.collection.search import Hit
from narsim.collection.selection import poor_match
from narsim.data.triple import Story
from narsim.files.atomic import atomic_file
from narsim.files.rows import is_blank
from narsim.model.likeness import Likeness
from narsim.model.scale import CLOSE, share_in_words

_ASSETS = Path(__file__).parent / "assets"
_COPIES = 10  # that are named


@dataclass(frozen=True)
class ShownStory:
    heading: str
    text: str
    details: dict[str, str]  # its copies and its other columns

    @classmethod
    def of(cls, story: Story, copies: Sequence[Name] = ()) -> Self:
        details = {name: str(value) for name, value in story.extra.items() if not is_blank(value)}
        if copies:
            more = f" and {len(copies) - _COPIES:,} more" * (len(copies) > _COPIES)
            details = {"same text as": "; ".join(map(str, copies[:_COPIES])) + more} | details
        return cls(heading(story), story.text, details)


@dataclass(frozen=True)
class Entry:
    """One hit or pair."""

    rank: int | None
    score: float
    percentile: float | None
    weak: bool | None
    stories: list[ShownStory]
    remarks: dict[str, str]
    workings: dict[str, str] = field(default_factory=dict)  # for the terminal alone

    @property
    def heading(self) -> str:
        return " and ".join(story.heading for story in self.stories)

    @property
    def standing(self) -> str:
        return "" if self.percentile is None else share_in_words(self.percentile)


@dataclass(frozen=True)
class Listing:
    """The hits of one query, or a list of pairs."""

    entries: list[Entry]
    query: ShownStory | None = None

    @property
    def note(self) -> str | None:
        return poor_match(self.entries)


def hit_listings(hits: Sequence[Hit]) -> list[Listing]:
    """One for each query. A hit's place less its rank is the same for all hits of a query."""
    groups = ([hit for _, hit in own] for _, own in groupby(enumerate(hits), lambda x: x[0] - x[1].rank))
    return [Listing([*map(_hit, own)], ShownStory.of(own[0].query_story)) for own in groups]


def pair_listings(pairs: Sequence[StoryPair]) -> list[Listing]:
    entries = [
        likeness_entry(
            one, ShownStory.of(one.a_story, one.a_copies), ShownStory.of(one.b_story, one.b_copies), one.rank
        )
        for one in pairs
    ]
    return [Listing(entries)] if entries else []


def likeness_entry(likeness: Likeness, a: ShownStory, b: ShownStory, rank: int | None = None) -> Entry:
    aspects = [
        f"{name} {score:.2f}"
        if (own := likeness.aspect_percentiles[name]) is None
        else f"{name} {share_in_words(own)}"
        for name, score in likeness.aspects.items()
    ]
    why = likeness.reason
    if likeness.percentile is not None:  # the first sentence gives it, and so does the heading
        why = why.split(". ", 1)[-1]
    remarks = _filled({"why": why, "aspects": ", ".join(aspects)})
    return Entry(rank, likeness.score, likeness.percentile, likeness.weak, [a, b], remarks)


def as_text(listings: Sequence[Listing]) -> str:
    parts = []
    for listing in listings:
        parts += [f"Closest to {listing.query.heading}:"] if listing.query and len(listings) > 1 else []
        parts += map(_entry_text, listing.entries)
    return "\n\n".join(parts)


def write_page(path: str, title: str, subtitle: str, listings: Sequence[Listing]) -> None:
    page, styles = ((_ASSETS / name).read_text(encoding="utf-8") for name in ("matches.html", "report.css"))
    is_scaled = any(entry.standing for listing in listings for entry in listing.entries)
    html = Template(page, autoescape=True, trim_blocks=True).render(
        title=title, subtitle=subtitle, listings=listings, styles=styles, is_scaled=is_scaled, close=CLOSE
    )
    with atomic_file(path) as file:
        file.write(html.encode(errors="replace"))


def _hit(hit: Hit) -> Entry:
    remarks = {"why": hit.reason.words, "theme": hit.card.theme if hit.card else None}
    for match in hit.reason.sentences[:1]:
        remarks |= {"query's": match.query, "matches": match.story}
    leading = ", ".join(f"{name} {hit.contributions[name]:+.2f}" for name in hit.reason.features)
    story = ShownStory.of(hit.story, hit.copies)
    return Entry(
        hit.rank, hit.score, hit.percentile, hit.weak, [story], _filled(remarks), _filled({"led by": leading})
    )


def _filled(remarks: Mapping[str, str | None]) -> dict[str, str]:
    return {label: text for label, text in remarks.items() if text}


def _entry_text(entry: Entry) -> str:
    width = max(40, min(110, shutil.get_terminal_size().columns))

    def paragraph(label: str, text: str, lines: int = 2) -> str:
        first, rest = f"    {label:9}", " " * 13
        return textwrap.fill(text, width, initial_indent=first, subsequent_indent=rest, max_lines=lines)

    standing = f", closer than {entry.standing} of unrelated pairs" if entry.standing else ""
    rank = "" if entry.rank is None else f"{entry.rank:>2}. "
    lines = [f"{rank}{entry.heading}  (score {entry.score:.2f}{standing}{': weak' * bool(entry.weak)})"]
    for label, story in zip(["story"] if len(entry.stories) == 1 else "ab", entry.stories, strict=True):
        lines.append(paragraph(label, story.text))
        if story.details:
            lines.append(paragraph("", "; ".join(f"{name}: {one}" for name, one in story.details.items())))
    lines += [paragraph(label, text, 5) for label, text in (entry.remarks | entry.workings).items()]
    return "\n".join(lines)

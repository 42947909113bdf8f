"""`narsim describe`"""

from collections.abc import Iterable
from dataclasses import dataclass

from narsim.cli.parts import OneByOne, load_reader, reporting_usage
from narsim.data.named import stories_path
from narsim.data.sources import read_stories
from narsim.data.triple import Story
from narsim.errors import NarSimError
from narsim.files.atomic import check_writable
from narsim.files.limits import CELL_CHARACTERS
from narsim.files.outputs import row_file, suffix_of
from narsim.files.table_writers import fits_excel
from narsim.progress import log, show
from narsim.validation import listed

_REFUSED = {"theme": None, "course": None, "outcome": None, "fallback": True}


@dataclass(frozen=True)
class Settings(OneByOne):
    input: str
    output: str


def run(settings: Settings) -> None:
    check_writable([settings.output], [stories_path(settings.input), *listed(settings.cards.file)])
    stories, model = read_stories(settings.input, columns=settings.columns), load_reader(settings)
    if suffix_of(settings.output) == ".xlsx":
        _check_lengths(stories)
    if settings.dry_run:
        show(model.estimate_cards(stories))
        return
    with reporting_usage(model.usage), row_file(settings.output) as write:
        for story, card in model.stream_cards(stories):
            write((story, card or _REFUSED))
    if settings.output != "-":
        log.info("Wrote %d cards to %s.", len(stories), settings.output)


def _check_lengths(stories: Iterable[Story]) -> None:
    """A card is found by its story's text, so a text that is cut would lose it."""
    for story in stories:
        if not fits_excel(story.text):
            raise NarSimError(
                f"{story.origin}: the story is longer than the {CELL_CHARACTERS:,} characters that Excel "
                "holds in a cell. Write the cards to a .csv or .jsonl file."
            )

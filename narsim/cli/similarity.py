"""`narsim similarity`"""

from dataclasses import dataclass

from narsim.cli.matches import deliver
from narsim.cli.parts import OneByOne, load_reader, reporting_usage
from narsim.cli.stories import check_one_pipe, given_story, warn_of_columns
from narsim.collection.names import locate
from narsim.data.cleaning import clean_story
from narsim.data.sources import read_stories
from narsim.data.triple import Story
from narsim.errors import NarSimError
from narsim.files.atomic import check_writable
from narsim.progress import show
from narsim.report.matches import Listing, ShownStory, likeness_entry
from narsim.validation import listed, warn_unused


@dataclass(frozen=True)
class Settings(OneByOne):
    a: str | None
    b: str | None
    a_file: str | None
    b_file: str | None
    corpus: str | None
    output: str | None


def run(settings: Settings) -> None:
    inputs = {"a_file": settings.a_file, "b_file": settings.b_file, "corpus": settings.corpus}
    check_writable([settings.output], [*inputs.values(), *listed(settings.cards.file)])
    check_one_pipe(**inputs)
    a, b = _stories(settings)
    model = load_reader(settings)
    if settings.dry_run:
        show(model.estimate_cards(Story(clean_story(one.text), origin=one.origin) for one in (a, b)))
        return
    with reporting_usage(model.usage):
        likeness = model.similarity(a.text, b.text)
    listing = Listing([likeness_entry(likeness, ShownStory.of(a), ShownStory.of(b))])
    subtitle = f"By {settings.aspect} alone." if settings.aspect else ""
    deliver(settings.output, [likeness], [listing], "How alike two stories are", subtitle)


def _stories(settings: Settings) -> list[Story]:
    corpus, stories = None, []
    if settings.corpus is None:
        warn_of_columns("columns", settings.columns, "without corpus=FILE")
    elif settings.a is None and settings.b is None:
        warn_unused(["corpus"], "unless a= or b= names one of its stories")
    else:
        corpus = read_stories(settings.corpus, columns=settings.columns)
    for name, text, path in (("a", settings.a, settings.a_file), ("b", settings.b, settings.b_file)):
        if (text is None) == (path is None):
            raise NarSimError(f'Give story {name.upper()} as either {name}="..." or {name}_file=FILE.')
        if corpus and text is not None:
            stories.append(locate(corpus, text)[1])
        else:
            stories.append(Story(given_story(name, text, path) or "", origin=path or f"Story {name.upper()}"))
    return stories

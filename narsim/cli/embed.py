"""`narsim embed`"""

from dataclasses import dataclass

from narsim.cli.parts import OneByOne, load_reader, reporting_usage
from narsim.data.named import stories_path
from narsim.data.sources import read_stories
from narsim.data.submission import vector_file
from narsim.files.atomic import check_writable
from narsim.progress import log, show
from narsim.validation import listed


@dataclass(frozen=True)
class Settings(OneByOne):
    input: str
    output: str


def run(settings: Settings) -> None:
    check_writable([settings.output], [stories_path(settings.input), *listed(settings.cards.file)])
    model = load_reader(settings)
    stories = read_stories(settings.input, columns=settings.columns)
    if settings.dry_run:
        show(model.estimate_cards(stories))
        return
    with reporting_usage(model.usage), vector_file(settings.output, len(stories)) as write:
        for vectors in model.embed_batches(stories):
            write(vectors)
    if settings.output != "-":
        log.info("Wrote %d vectors of %d numbers to %s.", len(stories), vectors.shape[1], settings.output)

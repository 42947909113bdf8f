"""`narsim atlas`"""

from dataclasses import dataclass

from narsim.cli.parts import OneByOne, load_reader, reporting_usage
from narsim.data.sources import read_stories
from narsim.files.atomic import check_writable
from narsim.files.outputs import is_page
from narsim.progress import log, show
from narsim.report.atlas import check_name, write_atlas
from narsim.validation import listed, warn_unused


@dataclass(frozen=True)
class Settings(OneByOne):
    corpus: str
    output: str
    title: str | None
    groups: int | None
    k: int
    shortlist: int


def run(settings: Settings) -> None:
    check_writable([settings.output], [settings.corpus, *listed(settings.cards.file)])
    check_name(settings.output)
    if settings.title and not is_page(settings.output):
        warn_unused(["title"], "in a table")
    model = load_reader(settings)
    if settings.dry_run:
        show(model.estimate_cards(read_stories(settings.corpus, columns=settings.columns)))
        return
    with reporting_usage(model.usage):
        atlas = model.atlas(
            settings.corpus,
            groups=settings.groups,
            k=settings.k,
            shortlist=settings.shortlist,
            columns=settings.columns,
        )
    write_atlas(atlas, settings.output, settings.title)
    if settings.output != "-":
        groups = f"{len(atlas.groups)} group{'s' * (len(atlas.groups) > 1)}"
        log.info("Wrote %s stories in %s to %s.", f"{len(atlas):,}", groups, settings.output)

"""`narsim pairs`"""

from dataclasses import dataclass

from narsim.cli.matches import FindsMatches, deliver
from narsim.cli.parts import load_reader, reporting_usage
from narsim.cli.stories import Columns, check_one_pipe, second_columns, warn_of_columns
from narsim.data.sources import read_stories
from narsim.files.atomic import check_writable
from narsim.files.names import short_name
from narsim.progress import show
from narsim.report.matches import pair_listings
from narsim.validation import listed


@dataclass(frozen=True)
class Settings(FindsMatches):
    other: str | None
    other_columns: Columns
    shortlist: int | None
    copies: bool


def run(settings: Settings) -> None:
    check_writable([settings.output], [settings.corpus, settings.other, *listed(settings.cards.file)])
    check_one_pipe(corpus=settings.corpus, other=settings.other)
    other, place = None, f"In {short_name(settings.corpus)}"
    if settings.other is None:
        warn_of_columns("other_columns", settings.other_columns, "without other=FILE")
    else:
        place = f"Between {short_name(settings.corpus)} and {short_name(settings.other)}"
        with second_columns("other_columns", settings.other_columns, settings.columns) as columns:
            other = read_stories(settings.other, columns=columns)
    subtitle, model = f"{place}{settings.conditions}.", load_reader(settings)
    if settings.dry_run:
        show(model.estimate_cards([*read_stories(settings.corpus, columns=settings.columns), *(other or ())]))
        return
    with reporting_usage(model.usage):
        pairs = model.pairs(
            settings.corpus,
            other,
            k=settings.k,
            shortlist=settings.shortlist,
            motif=settings.motif,
            ending=settings.ending,
            copies=settings.copies,
            columns=settings.columns,
        )
    header = ["rank", "a", "b", "score", "percentile"]
    deliver(settings.output, pairs, pair_listings(pairs), "The most alike pairs", subtitle, header)

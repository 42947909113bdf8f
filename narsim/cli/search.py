"""`narsim search`"""

from dataclasses import dataclass

from narsim.cli.matches import FindsMatches, deliver
from narsim.cli.parts import AsksJudge, load_reader, reporting_usage
from narsim.cli.stories import Columns, check_one_pipe, given_story, second_columns, warn_of_columns
from narsim.data.cleaning import clean_story
from narsim.data.readers import StoryFile
from narsim.data.sources import read_stories
from narsim.data.triple import Story
from narsim.errors import NarSimError
from narsim.files.atomic import check_writable
from narsim.files.names import short_name
from narsim.judge.settings import CascadeSettings
from narsim.progress import show
from narsim.report.matches import hit_listings
from narsim.validation import listed, warn_unused


@dataclass(frozen=True)
class Settings(AsksJudge, FindsMatches):
    query: str | None
    query_file: str | None
    like: str | None
    queries: str | None
    query_columns: Columns
    shortlist: int
    rerank: int | None


def run(settings: Settings) -> None:
    inputs = {"corpus": settings.corpus, "query_file": settings.query_file, "queries": settings.queries}
    check_writable([settings.output], [*inputs.values(), *listed(settings.cards.file)])
    check_one_pipe(**inputs)
    text, queries = _wanted(settings)
    subtitle = f"In {short_name(settings.corpus)}{settings.conditions}."
    rerank = settings.k * settings.cascade.enabled if settings.rerank is None else settings.rerank
    warn_unused(settings.cascade.changed(["below"]), "in a search")
    cascade = CascadeSettings(
        **{name: getattr(settings.cascade, name) for name in settings.cascade.given} | {"enabled": rerank > 0}
    )
    model = load_reader(settings, cascade=cascade)
    if settings.dry_run:
        asked = (
            [Story(clean_story(text, "the query"), origin="The query")]
            if text is not None
            else list(queries or ())
        )
        show(model.estimate_cards([*read_stories(settings.corpus, columns=settings.columns), *asked]))
        if rerank > 1:
            show(f"Reranking adds the judge's calls for {(rerank - 1) * max(1, len(asked))} triples.")
        return
    with reporting_usage(model.usage):
        hits = model.search(
            settings.corpus,
            text,
            settings.k,
            settings.shortlist,
            like=settings.like,
            queries=queries,
            motif=settings.motif,
            ending=settings.ending,
            rerank=rerank,
            columns=settings.columns,
        )
    header = ["rank", "id", "origin", "score", "percentile", "text"]
    deliver(settings.output, hits, hit_listings(hits), "The closest stories", subtitle, header)


def _wanted(settings: Settings) -> tuple[str | None, StoryFile | None]:
    """The one query's text, or the file of queries. With `like`, neither."""
    ways = settings.query, settings.query_file, settings.like, settings.queries
    if sum(way is not None for way in ways) != 1:
        raise NarSimError(
            'Give the story to look for as either query="..." or query_file=FILE, name one of the corpus '
            "with like=ID, or give several with queries=FILE."
        )
    if settings.queries is not None:
        with second_columns("query_columns", settings.query_columns, settings.columns) as columns:
            return None, read_stories(settings.queries, columns=columns)
    warn_of_columns("query_columns", settings.query_columns, "without queries=FILE")
    text = given_story("query", settings.query, settings.query_file)
    return text, None

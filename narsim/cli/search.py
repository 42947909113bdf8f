"""`narsim search`"""

import os
import shutil
import textwrap
from dataclasses import dataclass

from narsim.cli.parts import AsksJudge, OneByOne, load_reader, reporting_usage
from narsim.collection.search import Hit, Query
from narsim.data.cleaning import STORY_CHARACTERS
from narsim.data.sources import read_stories
from narsim.errors import NarSimError
from narsim.files.atomic import atomic_file, check_writable
from narsim.files.outputs import write_jsonl
from narsim.files.source import BAD_BYTES, UNDECODED, Source, reading
from narsim.judge.settings import CascadeSettings
from narsim.progress import log, show
from narsim.validation import listed, warn_unused


@dataclass(frozen=True)
class Settings(AsksJudge, OneByOne):
    corpus: str
    query: str | None
    query_file: str | None
    k: int
    shortlist: int
    rerank: int | None
    output: str | None


def run(settings: Settings) -> None:
    check_writable([settings.output], [settings.corpus, settings.query_file, *listed(settings.cards.file)])
    rerank = settings.k * settings.cascade.enabled if settings.rerank is None else settings.rerank
    query = Query.checked(_query_text(settings), settings.k, settings.shortlist, rerank)
    warn_unused(settings.cascade.changed(["below"]), "in a search")
    cascade = CascadeSettings(
        **{name: getattr(settings.cascade, name) for name in settings.cascade.given} | {"enabled": rerank > 0}
    )
    model = load_reader(settings, cascade=cascade)
    if settings.dry_run:
        show(model.estimate_cards([*read_stories(settings.corpus, columns=settings.columns), query.story]))
        if rerank > 1:
            show(f"Reranking adds the judge's calls for {rerank - 1} triples.")
        return
    with reporting_usage(model.usage):
        hits = model.search(
            settings.corpus,
            query.story.text,
            query.k,
            query.shortlist,
            rerank=rerank,
            columns=settings.columns,
        )
    if not settings.output:
        show("\n\n".join(map(_readable, hits)))
        return
    with atomic_file(settings.output) as file:
        for hit in hits:
            write_jsonl(file, hit.as_row())
    if settings.output != "-":
        log.info("Wrote the closest %d stories to %s.", len(hits), settings.output)


def _query_text(settings: Settings) -> str | None:
    if (settings.query is None) == (settings.query_file is None):
        raise NarSimError('Give the story to look for as either query="..." or query_file=FILE.')
    if settings.query_file is None:
        if os.path.isfile(settings.query or ""):  # noqa: PTH113 - Path raises on a long name
            log.warning("The query is the name of a file. To search for its story, use query_file=.")
        return settings.query
    if settings.query_file == settings.corpus == "-":
        raise NarSimError("Only one of corpus and query_file can be standard input.")
    source = Source.open(settings.query_file)
    with reading(source.name), source.text() as file:
        text = file.read(STORY_CHARACTERS + 1)
    if len(text) > STORY_CHARACTERS:
        raise NarSimError(f"{source.name}: is longer than the limit of {STORY_CHARACTERS:,} characters")
    if UNDECODED.search(text):
        raise NarSimError(f"{source.name}: {BAD_BYTES}")
    return text


def _readable(hit: Hit) -> str:
    width = max(40, min(110, shutil.get_terminal_size().columns))

    def paragraph(label: str, text: str) -> str:
        first, rest = f"    {label:9}", " " * 13
        return textwrap.fill(text, width, initial_indent=first, subsequent_indent=rest, max_lines=2)

    name = "".join(filter(str.isprintable, hit.origin if hit.id is None else str(hit.id)))
    lines = [f"{hit.rank:>2}. {name}  (score {hit.score:.2f})", paragraph("story", hit.text)]
    if hit.reason.words:
        lines.append(paragraph("why", hit.reason.words))
    if hit.card and hit.card.theme:
        lines.append(paragraph("theme", hit.card.theme))
    if leading := ", ".join(f"{name} {hit.contributions[name]:+.2f}" for name in hit.reason.features):
        lines.append(paragraph("led by", leading))
    for match in hit.reason.sentences[:1]:
        lines += [paragraph("query's", match.query), paragraph("matches", match.story)]
    return "\n".join(lines)

"""`narsim search`"""

import os
import shutil
import textwrap
from dataclasses import asdict, dataclass

from narsim.cli.parts import ReadsStories, resources
from narsim.collection.search import Hit, Query, search
from narsim.data.cleaning import STORY_CHARACTERS
from narsim.encoders.encoders import Encoders
from narsim.errors import NarSimError
from narsim.files.atomic import atomic_file, check_writable
from narsim.files.outputs import write_jsonl
from narsim.files.source import BAD_BYTES, UNDECODED, Source, reading
from narsim.paths import cache_folder
from narsim.predictor import NarSim
from narsim.progress import log, show


@dataclass(frozen=True)
class Settings(ReadsStories):
    corpus: str
    query: str | None
    query_file: str | None
    k: int
    shortlist: int
    output: str | None
    checkpoint: str | list[str] | None


def run(settings: Settings) -> None:
    check_writable([settings.output], [settings.corpus, settings.query_file])
    query = Query.checked(_query_text(settings), settings.k, settings.shortlist)
    model = NarSim.load(settings.checkpoint, **resources(settings))
    index = model.index(settings.corpus, settings.columns)
    local = Encoders(cache_folder(settings.cache.dir), settings.compute)  # one query is not worth a cluster
    hits = search(index, query, model.checkpoint, local)
    if not settings.output:
        show("\n\n".join(map(_readable, hits)))
        return
    with atomic_file(settings.output) as file:
        for hit in hits:
            write_jsonl(file, asdict(hit))
    if settings.output != "-":
        log.info("Wrote the closest %d of %d stories to %s.", len(hits), len(index), settings.output)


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
    if leading := ", ".join(f"{name} {hit.contributions[name]:+.2f}" for name in hit.reason.features):
        lines.append(paragraph("led by", leading))
    for match in hit.reason.sentences[:1]:
        lines += [paragraph("query's", match.query), paragraph("matches", match.story)]
    return "\n".join(lines)

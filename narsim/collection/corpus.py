"""Keep a corpus's index under the cache folder, and build it again when it is stale or damaged."""

import hashlib
import os
import secrets
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

from narsim import __version__
from narsim.collection.index import FORMAT, Embedder, Index, Provenance, story_line, write_index
from narsim.data.checked import is_path
from narsim.data.roles import ColumnNames
from narsim.data.sources import read_stories
from narsim.data.triple import Story
from narsim.encoders.settings import ModelSpec
from narsim.errors import NarSimError
from narsim.features.base import Feature
from narsim.features.registry import with_models
from narsim.files.derived import locked
from narsim.files.folders import TEXT_SUFFIXES
from narsim.files.source import reading
from narsim.model.reader import StoryReader
from narsim.paths import expand
from narsim.progress import log
from narsim.text.lexicon import lexicon_digest

_FOLDER = "indexes"


def open_index(
    corpus: Any,
    reader: StoryReader,
    columns: ColumnNames = None,
    queries: Sequence[Story] = (),
    embedder: Embedder | None = None,
) -> Index:
    """The corpus is parsed only if it has no fresh index. `embedder` stands in for the reader.

    The cards of `queries` are asked for along with the corpus's, which saves a round of batch files.
    """
    encoders = reader.encoders
    if is_path(corpus):
        with reading(corpus):
            source, stamp = _identify(corpus)
    else:
        corpus = read_stories(corpus, columns=columns)
        source, stamp = None, _digest([*map(story_line, corpus)])
        if not corpus:
            raise NarSimError("The corpus has no stories.")
    provenance = Provenance(_digest([stamp, __version__, lexicon_digest()]), fingerprint(reader))
    named = sorted((role, name) for role, name in (columns or {}).items() if name)
    key = _digest([source, named, provenance.checkpoint])
    folder = encoders.cache.path.parent / _FOLDER / f"{key}-v{FORMAT}"
    try:
        if folder.exists():
            with locked(folder):
                if index := Index.read(folder, provenance):
                    return index
        stories = read_stories(source or corpus, columns=columns)
        if reader.cards:
            reader.cards.obtain(chain(stories, queries))
        with locked(folder):
            if index := Index.read(folder, provenance):  # another process built it meanwhile
                return index
            again = " again, as it has changed or its index is damaged" if source and folder.exists() else ""
            log.info(
                "Indexing the %d stories of %s%s.", len(stories), corpus if source else stories.name, again
            )
            for outdated in [folder, *folder.parent.glob("*-v1")]:  # whoever has one mapped keeps it
                shutil.rmtree(outdated, ignore_errors=True)
            tagger = None if embedder else reader.any_cards
            write_index(folder, provenance, stories, embedder or reader.vectors, reader.step, tagger)
            index = Index.read(folder, provenance)
    except OSError as error:
        raise NarSimError(f"Cannot write the index {folder}: {error.strerror}. Set cache.dir=DIR.") from error
    if not index:
        raise NarSimError(f"The index {folder} was removed or damaged while it was written. Run again.")
    return index


def clear_indexes(cache_dir: Path) -> None:
    with suppress(FileNotFoundError):
        shutil.rmtree(cache_dir / _FOLDER)


def _identify(corpus: str | Path) -> tuple[Path | None, str]:
    """The corpus's real path, and a stamp that changes when it does. A pipe is never fresh."""
    path = expand(corpus)
    if str(corpus) != "-" and not str(corpus).startswith(("/dev/stdin", "/dev/fd/")):
        if path.is_dir():
            return path.resolve(), _digest(sorted(_file_stamps(str(path.resolve()))))
        if path.is_file():
            return path.resolve(), _digest(_stamp(path.stat()))
    return None, secrets.token_hex()


def _file_stamps(folder: str) -> Iterator[str]:
    for entry in list(os.scandir(folder)):
        if entry.name.startswith("."):
            continue
        if entry.is_dir(follow_symlinks=False):
            with suppress(PermissionError):  # the reader passes over it too
                yield from _file_stamps(entry.path)
        elif entry.name.lower().endswith(TEXT_SUFFIXES) and entry.is_file():
            yield f"{entry.path} {_stamp(entry.stat())}"


def _stamp(status: os.stat_result) -> str:
    """The change time also moves when a copy keeps the size and the modification time."""
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def fingerprint(reader: StoryReader) -> str:
    """A digest of all that shapes a story's vector and tags, wherever the checkpoint is kept."""
    identity, checkpoint = cache(ModelSpec.identity), reader.checkpoint
    parts: list[object] = [reader.cards.identity()] if reader.cards else []
    for name, feature in checkpoint.features.items():
        if checkpoint.ranker[name].weight or type(feature).tags is not Feature.tags:
            state = sorted((key, array.tobytes().hex()) for key, array in checkpoint.states[name].items())
            parts += [with_models(feature, identity), checkpoint.ranker[name], state]
    return _digest(parts)


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:24]

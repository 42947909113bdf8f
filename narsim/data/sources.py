"""Triples and stories from wherever users keep them: a path, `-`, a set's name or a Python object."""

from collections.abc import Iterator, Sequence
from typing import Any

from narsim.data.cautions import Cautions
from narsim.data.checked import is_path
from narsim.data.named import find_stories, find_triples, is_named
from narsim.data.readers import StoryFile, TripleFile, parse_triple
from narsim.data.roles import LABEL, ColumnNames, TripleColumns, known
from narsim.data.triple import Triple
from narsim.errors import NarSimError
from narsim.files.object_rows import object_rows
from narsim.paths import expand
from narsim.validation import warn_unused


def read_triples(
    source: Any, *, labelled: bool = False, columns: ColumnNames = None, skip_bad: bool = False
) -> TripleFile:
    """Checked triples, to go through as often as needed. `columns` is not for official or bundled data."""
    if isinstance(source, TripleFile) and (not labelled or LABEL in source.columns.required):
        return source
    roles = ["anchor", "a", "b", "id"] + ["label"] * labelled
    columns = _in_effect(columns, roles, source, "triples" if labelled else "triples to predict")
    if isinstance(source, str) and (path := find_triples(source)) != expand(source):
        source = path
    return TripleFile(source, labelled=labelled, columns=columns, skip_bad=skip_bad)


def read_stories(source: Any, *, columns: ColumnNames = None) -> StoryFile:
    """Checked stories, also from a folder. A split's name stands for its Track B file."""
    if isinstance(source, StoryFile):
        return source
    columns = _in_effect(columns, ["text", "id"], source, "stories")
    if isinstance(source, str) and (found := find_stories(source)) is not None:
        source = found
    return StoryFile(source, columns=columns)


def stream_triples(source: Any, *, columns: ColumnNames = None) -> Iterator[Triple]:
    """Like `read_triples`, but a Python object's rows are taken and checked one at a time."""
    if is_path(source) or isinstance(source, TripleFile):
        yield from read_triples(source, columns=columns)
        return
    roles, cautions = TripleColumns(False, columns), Cautions()
    try:
        for row in object_rows(source, roles, TripleFile.noun):
            try:
                triple = parse_triple(row, roles)
            except NarSimError as error:
                raise NarSimError(f"{row.origin}: {error}") from None
            cautions.see(row, triple.stories)
            yield triple
    finally:
        cautions.report()


def _in_effect(columns: ColumnNames, roles: Sequence[str], source: Any, what: str) -> ColumnNames:
    """The user's column names that apply. Official and bundled data have their own."""
    given = {role: name for role, name in (known(columns) or {}).items() if name is not None}
    used = {} if is_named(source) else {role: given[role] for role in given if role in roles}
    warn_unused(
        [f"columns.{role}" for role in given if role not in used],
        f"on {source if is_named(source) else what}",
    )
    return used

"""Stories that a command is given: as text, in a text file, or in a second collection."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from narsim.data.cleaning import STORY_CHARACTERS
from narsim.errors import NarSimError
from narsim.files.source import BAD_BYTES, UNDECODED, Source, reading
from narsim.progress import log
from narsim.validation import warn_unused

Columns = dict[str, str | None]


def given_story(setting: str, text: str | None, path: str | None) -> str | None:
    """That of `setting=`, or of `setting_file=`."""
    if path is None:
        if os.path.isfile(text or ""):  # noqa: PTH113 - Path raises on a long name
            log.warning("%s= is the name of a file. To read the story in it, use %s_file=.", setting, setting)
        return text
    source = Source.open(path)
    with reading(source.name), source.text() as file:
        story = file.read(STORY_CHARACTERS + 1)
    if len(story) > STORY_CHARACTERS:
        raise NarSimError(f"{source.name}: is longer than the limit of {STORY_CHARACTERS:,} characters")
    if UNDECODED.search(story):
        raise NarSimError(f"{source.name}: {BAD_BYTES}")
    return story


def check_one_pipe(**paths: str | None) -> None:
    if len(piped := [setting for setting, path in paths.items() if path == "-"]) > 1:
        raise NarSimError(f"Only one of {' and '.join(piped)} can be standard input.")


def warn_of_columns(setting: str, columns: Columns, reason: str) -> None:
    warn_unused([f"{setting}.{role}" for role, name in columns.items() if name is not None], reason)


@contextmanager
def second_columns(setting: str, own: Columns, first: Columns) -> Iterator[Columns]:
    """A second collection's column names. Advice on them names its own setting."""
    try:
        yield {role: own.get(role) or first.get(role) for role in ("text", "id", *own)}
    except NarSimError as error:
        message = str(error)
        for role in ("text", "id", *own):
            message = message.replace(f" columns.{role}", f" {setting}.{role}")
        raise NarSimError(message) from None

"""The names under which users' files appear in results."""

from collections.abc import Sequence
from pathlib import Path


def printable(name: str) -> str:
    """A name of the user's, without what a terminal or an SVG file would choke on."""
    return "".join(character if character.isprintable() else "?" for character in " ".join(name.split()))


def short_name(source: str) -> str:
    """A file or a model, without its folder or owner."""
    return printable(Path(source).name)


def short_names(files: Sequence[str]) -> list[str]:
    """Whole paths, if the files' names do not tell them apart."""
    names = [short_name(file) for file in files]
    return names if len(set(names)) == len(names) else list(files)

"""Rows from a folder of text files."""

import os
from collections.abc import Iterator
from pathlib import Path

from narsim.errors import NarSimError, brief
from narsim.files.rows import Row
from narsim.files.source import BAD_BYTES, UNDECODED, Source, reading
from narsim.progress import log

TEXT_SUFFIXES = (".txt", ".text", ".md")


def text_files(folder: Path) -> list[str]:
    """The relative names of a folder's text files, at any depth, sorted. Hidden ones do not count."""
    texts: list[str] = []
    others: list[str] = []
    walk = os.walk(folder, onerror=lambda error: others.append(error.filename))
    for parent, folders, files in walk:
        folders[:] = [name for name in folders if not name.startswith(".")]
        others.extend(name for name in folders if Path(parent, name).is_symlink())
        for path in (Path(parent, name) for name in files if not name.startswith(".")):
            is_text = path.suffix.lower() in TEXT_SUFFIXES and path.is_file()
            (texts if is_text else others).append(path.relative_to(folder).as_posix())
    kinds = ", ".join(TEXT_SUFFIXES)
    if not texts:
        raise NarSimError(f"{folder}: the folder has no text files ({kinds})")
    if others:
        log.warning(
            f"{folder}: only {kinds} files are read; left out {len(others):,}: {brief(sorted(others))}"
        )
    return sorted(texts)


def folder_rows(folder: Path, files: list[str], names: tuple[str, str], limit: int) -> Iterator[Row]:
    """For each file a row of its name and its text, in columns called `names`."""
    for file in files:
        source = Source(folder / file, str(folder / file))
        with reading(source.name), source.text() as stream:
            text = stream.read(limit + 1)
        fault = BAD_BYTES if UNDECODED.search(text) else None
        if len(text) > limit:
            fault = f"the text is longer than the limit of {limit:,} characters"
        yield Row(source.name, names, (file, text), fault)

"""Triples by name: a file, a bundled set or an official split."""

from pathlib import Path

from narsim.data.bundled import BUNDLED
from narsim.data.official import locate


def find_triples(name: str) -> Path:
    """A file, else a bundled set or an official split of that name."""
    return BUNDLED[name] if name in BUNDLED and not Path(name).is_file() else locate(name)

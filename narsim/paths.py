"""Where narsim keeps things."""

import os
from pathlib import Path

from platformdirs import user_cache_path

PACKAGE = Path(__file__).parent


def user_cache() -> Path:
    """The home of downloaded data and converted models, and of the default `cache.dir`."""
    return Path(os.environ.get("NARSIM_HOME") or user_cache_path("narsim")).expanduser()


def cache_folder(named: str | Path | None) -> Path:
    """The folder for vectors, scores and votes."""
    return Path(named).expanduser() if named else user_cache() / "cache"


def shipped(name: str) -> Path:
    """`configs` or `checkpoints`: inside the package in a wheel, beside it in a checkout."""
    inside = PACKAGE / name
    return inside if inside.is_dir() else PACKAGE.parent / name

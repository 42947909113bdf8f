"""Where narsim keeps things."""

import os
from pathlib import Path

from platformdirs import user_cache_path

PACKAGE = Path(__file__).parent


def expand(path: str | Path) -> Path:
    """The path with `~` expanded. A name such as `~draft.csv`, which names no user, stays as it is."""
    return Path(os.path.expanduser(path))  # noqa: PTH111 (Path.expanduser raises on such names)


def user_cache() -> Path:
    """The home of downloaded data and converted models, and of the default `cache.dir`."""
    return expand(os.environ.get("NARSIM_HOME") or user_cache_path("narsim"))


def cache_folder(named: str | Path | None) -> Path:
    """The folder for vectors, scores and votes."""
    return expand(named) if named else user_cache() / "cache"


def shipped(name: str) -> Path:
    """`configs` or `checkpoints`: inside the package in a wheel, beside it in a checkout."""
    inside = PACKAGE / name
    return inside if inside.is_dir() else PACKAGE.parent / name

"""The sets that have a name: bundled or official. A file of the same name comes first."""

from pathlib import Path

from narsim.data.bundled import BUNDLED
from narsim.data.official import SPLITS, locate
from narsim.data.readers import TripleFile


def find_triples(name: str) -> Path:
    """A file, else a bundled set or an official split of that name."""
    return BUNDLED[name] if name in BUNDLED and not Path(name).is_file() else locate(name)


def find_stories(name: str) -> Path | list[str] | None:
    """A split's Track B file, or the distinct stories of a set that has none. None for any other name."""
    if name not in (*BUNDLED, *SPLITS) or Path(name).exists():
        return None
    if name in BUNDLED or name == "validation":
        return list(dict.fromkeys(story for one in TripleFile(find_triples(name)) for story in one.stories))
    return locate(name, track="b")


def stories_path(name: str) -> str | Path:
    """The file from which the stories of this name are read, so that no output replaces it."""
    found = find_stories(name)
    return find_triples(name) if isinstance(found, list) else found or name


def is_named(source: object) -> bool:
    """Whether this is a bundled set or an official split, whose columns are known."""
    return isinstance(source, str) and source in (*BUNDLED, *SPLITS) and not Path(source).is_file()

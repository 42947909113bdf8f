"""`narsim cache`"""

from dataclasses import dataclass

from narsim.cli.parts import CacheSettings
from narsim.collection.corpus import clear_indexes
from narsim.encoders.cache import VectorCache
from narsim.llm.store import count_answers
from narsim.paths import cache_folder
from narsim.progress import show


@dataclass(frozen=True)
class Settings:
    cache: CacheSettings
    clear: bool


def run(settings: Settings) -> None:
    folder = cache_folder(settings.cache.dir)
    cache = VectorCache(folder)
    if settings.clear:
        cache.clear()
        clear_indexes(folder)
    entries = cache.count()
    size = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
    show(f"{folder}: {size / 1e6:,.1f} MB, {entries:,} vectors and scores, {count_answers(folder):,} votes")

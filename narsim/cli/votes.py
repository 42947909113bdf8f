"""`narsim votes`"""

from dataclasses import dataclass
from pathlib import Path

from narsim.cli.parts import CacheSettings
from narsim.files.atomic import check_writable
from narsim.judge.store import count_votes, export_votes, import_votes
from narsim.progress import log


@dataclass(frozen=True)
class Settings:
    cache: CacheSettings
    export: str | None
    import_: str | None


def run(settings: Settings) -> None:
    folder = settings.cache.folder
    check_writable([settings.export], [settings.import_, *folder.glob("*.sqlite")])
    if settings.import_:
        log.info("Imported %d new votes.", import_votes(folder, Path(settings.import_)))
    if settings.export:
        log.info("Exported %d votes.", export_votes(folder, Path(settings.export)))
    if not (settings.import_ or settings.export):
        print(f"{count_votes(folder):,} votes are stored in {folder}")

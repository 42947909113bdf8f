"""`narsim votes`"""

from dataclasses import dataclass
from pathlib import Path

from narsim.cards.writer import FORMS
from narsim.cli.parts import CacheSettings
from narsim.files.atomic import check_writable
from narsim.llm.export import export_answers, import_answers
from narsim.llm.store import count_answers
from narsim.paths import cache_folder
from narsim.progress import log, show


@dataclass(frozen=True)
class Settings:
    cache: CacheSettings
    export: str | None
    import_: str | None


def run(settings: Settings) -> None:
    folder = cache_folder(settings.cache.dir)
    check_writable([settings.export], [settings.import_, *folder.glob("*.sqlite")])
    if settings.import_:
        log.info("Imported %d new votes.", import_answers(folder, Path(settings.import_), FORMS))
    if settings.export:
        log.info("Exported %d votes.", export_answers(folder, Path(settings.export), FORMS))
    if not (settings.import_ or settings.export):
        show(f"{count_answers(folder):,} votes are stored in {folder}")

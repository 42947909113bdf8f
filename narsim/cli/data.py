"""`narsim data`"""

from dataclasses import dataclass

from narsim.data.official import data_folder, download
from narsim.progress import show


@dataclass(frozen=True)
class Settings:
    folder: str | None


def run(settings: Settings) -> None:
    download(settings.folder)
    show(f"The official splits are verified, in {settings.folder or data_folder()}")

"""`narsim data`"""

from dataclasses import dataclass

from narsim.data.official import data_folder, download


@dataclass(frozen=True)
class Settings:
    folder: str | None


def run(settings: Settings) -> None:
    download(settings.folder)
    print(f"The official splits are verified, in {settings.folder or data_folder()}")

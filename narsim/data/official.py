"""The splits of SemEval-2026 Task 4: where they are kept, and how they are fetched and verified."""

import hashlib
import json
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from narsim.errors import NarSimError, first_line
from narsim.files.atomic import atomic_file
from narsim.files.source import reading
from narsim.paths import expand, user_cache
from narsim.progress import log

DEFAULT_URL = "https://raw.githubusercontent.com/narrative-similarity-task/narrative-similarity-dataset/HEAD"
SPLITS = ("sample", "dev", "validation", "test")
_SILENCE_SECONDS = 10


class DataUnavailable(NarSimError):
    """The official data is not here, and could not be fetched."""


@dataclass(frozen=True)
class OfficialFile:
    """A file is verified by its texts and labels alone, as releases differ in their other fields."""

    path: str
    fields: tuple[str, ...]
    digest: str
    remote: str | None = None  # its path in the organisers' repository, where that differs
    optional: bool = False  # the repository may lack it, and another file has its texts and labels

    def matches(self, content: bytes) -> bool:
        try:
            return digest(content, self.fields) == self.digest
        except (ValueError, KeyError, TypeError, RecursionError):
            return False

    def is_in(self, folder: Path) -> bool:
        with suppress(OSError):
            return self.matches((folder / self.path).read_bytes())
        return False


def digest(content: bytes, fields: tuple[str, ...]) -> str:
    rows = [json.loads(line) for line in content.splitlines() if line.strip()]
    values = json.dumps([[row[field] for field in fields] for row in rows])
    return hashlib.sha256(values.encode()).hexdigest()[:32]


_TEXT = ("text",)
_TRIPLE = ("anchor_text", "text_a", "text_b")
_LABELLED = (*_TRIPLE, "text_a_is_closer")
FILES = (  # a split's richest Track A file comes first
    OfficialFile("sample/sample_track_a.jsonl", _LABELLED, "6648cbcaa30c8772f57ff0d4d5ab9a44"),
    OfficialFile("sample/sample_track_b.jsonl", _TEXT, "9a89dff533edefe475aa49bd5b31291a"),
    OfficialFile(
        "dev/dev_track_a_labels.jsonl", _LABELLED, "e448e495dda993d3302ed23f5c8de6a4", optional=True
    ),
    OfficialFile("dev/dev_track_a.jsonl", _LABELLED, "e448e495dda993d3302ed23f5c8de6a4"),
    OfficialFile("dev/dev_track_b.jsonl", _TEXT, "b8c51cdeb8ffe6d6098d1b7d197d1498"),
    OfficialFile(
        "validation/validation_track_a.jsonl",
        _LABELLED,
        "cebbfa6e713fab2aa9f8d40742d26e6b",
        "test/labels/test_track_b_labels.jsonl",
    ),
    OfficialFile("test/test_track_a.jsonl", _TRIPLE, "33384a080ed714141435814d35a57ee1"),
    OfficialFile("test/test_track_b.jsonl", _TEXT, "5b5ef06c8cc6d76784c853173f44f2cc"),
)


def data_folder() -> Path:
    named = os.environ.get("NARSIM_DATA_DIR")
    return expand(named) if named else user_cache() / "semeval"


def download(folder: str | Path | None = None, base_url: str | None = None) -> None:
    """Fetch each file that is missing or damaged, from `base_url`, NARSIM_DATA_URL or the organisers."""
    import requests

    folder = expand(folder) if folder else data_folder()
    base_url = (base_url or os.environ.get("NARSIM_DATA_URL") or DEFAULT_URL).rstrip("/")
    server = base_url.rpartition("@")[2]  # without any password
    wanted = [file for file in FILES if not file.is_in(folder)]
    if not all(file.optional for file in wanted):
        log.info(f"Downloading the official data to {folder}")
    faults = []
    for file in wanted:
        remote = file.remote or file.path
        try:
            response = requests.get(f"{base_url}/{remote}", timeout=_SILENCE_SECONDS)
        except (OSError, ValueError) as error:  # the other files would fare no better
            if not all(later.optional for later in wanted[wanted.index(file) :]):
                faults.append(_root_cause(error).replace(base_url, server))
            break
        if file.matches(response.content):
            with atomic_file(folder / file.path) as copy:
                copy.write(response.content)
        elif not file.optional:
            wrong = "its texts or labels are not the official ones"
            faults.append(f"{remote}: {wrong if response.ok else f'HTTP {response.status_code}'}")
    if faults:
        raise DataUnavailable(
            f"The official data could not be downloaded from {server} ({faults[0]}).\n"
            "Run `narsim data` to try again, or set NARSIM_DATA_DIR to a folder that holds it."
        )


def _root_cause(error: BaseException) -> str:
    return _root_cause(error.__context__) if error.__context__ else first_line(error)


def locate(name_or_path: str, track: str = "a") -> Path:
    """A split's file for a track, fetched on first need; any other name is a path that must exist."""
    name, path = str(name_or_path), expand(name_or_path)
    if name == "-":
        return path
    with reading(name):
        if name not in SPLITS or path.is_file():
            if not path.exists():
                raise NarSimError(f"{name}: no such file, nor an official split ({', '.join(SPLITS)})")
            return path

    folder = data_folder()
    files = [file for file in FILES if file.path.startswith(f"{name}/{name}_track_{track}")]
    if os.environ.get("NARSIM_DATA_DIR"):
        with reading(folder):
            if present := [folder / file.path for file in files if (folder / file.path).is_file()]:
                return present[0]
        raise NarSimError(
            f"NARSIM_DATA_DIR is {folder}, which lacks {files[-1].path}; `narsim data` fills it"
        )

    if not any(file.is_in(folder) for file in files):
        try:
            download(folder)
        except DataUnavailable:
            if not any(file.is_in(folder) for file in files):
                raise
    return next(folder / file.path for file in files if file.is_in(folder))

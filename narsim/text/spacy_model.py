"""Find spaCy's English model, or fetch it from its makers or conda-forge."""

import importlib.util
import shutil
import subprocess
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from narsim.errors import NarSimError
from narsim.files.derived import locked
from narsim.files.scratch import scratch_file
from narsim.paths import user_cache
from narsim.progress import log

NAME, VERSION = "en_core_web_sm", "3.8.0"
_SECONDS_TO_FETCH = 600


@cache
def load_parser() -> Any:
    """The tagger and parser, without the components that nothing reads."""
    import spacy

    return spacy.load(model_folder(), exclude=["ner", "lemmatizer", "senter"])


def model_folder() -> Path:
    """The installed model, else the cached one, else a fresh download."""
    installed = importlib.util.find_spec(NAME)
    if installed and installed.origin and (found := _find(Path(installed.origin).parent)):
        return found
    cached = user_cache() / "models" / f"{NAME}-{VERSION}"
    if not cached.is_dir():
        with locked(cached):
            if not cached.is_dir():
                _download(cached)
    return cached


def _download(destination: Path) -> None:
    log.info("Fetching spaCy's %s.", NAME)
    with scratch_file(destination.parent) as scratch:
        scratch.mkdir()
        for command in _installers(scratch):
            try:
                subprocess.run(command, capture_output=True, check=True, timeout=_SECONDS_TO_FETCH)
            except (OSError, subprocess.SubprocessError):
                continue
            if found := _find(scratch):
                found.rename(destination)
                return
    raise NarSimError(f"Could not fetch spaCy's {NAME}. Run: {sys.executable} -m spacy download {NAME}")


def _installers(scratch: Path) -> Iterator[list[str]]:
    pip_options = ["--target", str(scratch / "pip"), "--no-deps", "--retries", "0", "--timeout", "15"]
    yield [sys.executable, "-m", "spacy", "download", f"{NAME}-{VERSION}", "--direct", *pip_options]
    for tool in ("micromamba", "mamba", "conda"):
        if program := shutil.which(tool):
            source = ["--override-channels", "-c", "conda-forge", f"spacy-model-{NAME}={VERSION}"]
            yield [program, "create", "-y", "--no-deps", "-p", str(scratch / tool), *source]


def _find(folder: Path) -> Path | None:
    return next((config.parent for config in folder.rglob(f"{NAME}-*/config.cfg")), None)

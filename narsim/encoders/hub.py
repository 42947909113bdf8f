"""Find a model's files: a folder, the local Hugging Face cache, or, once, the hub."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from narsim.errors import NarSimError, first_line
from narsim.paths import expand
from narsim.progress import log

_WANTED = ["*.json", "*.txt", "*.model", "*.jinja", "*.safetensors"]
_OTHER_RUNTIMES = ["onnx/*", "openvino/*", "runs/*"]


@dataclass(frozen=True)
class Snapshot:
    folder: Path
    revision: str  # the hub's commit, or a digest of a local folder


@cache
def fetch(name: str, revision: str | None = None) -> Snapshot:
    """The files of a model. Once they are cached, this makes no network call."""
    folder = expand(name)
    if folder.is_dir():
        return Snapshot(folder.resolve(), _folder_digest(folder))
    if name.startswith((".", "/", "~")):
        raise NarSimError(f"Cannot load the model {name}: there is no such folder.")
    folder = _cached(name, revision) or _download(name, revision)
    return Snapshot(folder, folder.name)


def _cached(name: str, revision: str | None) -> Path | None:
    """The cached snapshot, unless its download was interrupted."""
    from huggingface_hub import snapshot_download

    with suppress(OSError, ValueError):
        options = {"allow_patterns": _WANTED, "ignore_patterns": _OTHER_RUNTIMES}
        return Path(snapshot_download(name, revision=revision, local_files_only=True, **options))
    return None


def _has_weights(folder: Path) -> bool:
    return any(folder.rglob("*.safetensors")) or any(folder.rglob("pytorch_model*.bin"))


def _download(name: str, revision: str | None) -> Path:
    from huggingface_hub import snapshot_download

    def get(patterns: list[str]) -> Path:
        return Path(
            snapshot_download(
                name, revision=revision, allow_patterns=patterns, ignore_patterns=_OTHER_RUNTIMES
            )
        )

    log.info("Downloading %s.", name)
    try:
        folder = get(_WANTED)
        return folder if _has_weights(folder) else get(["*pytorch_model*.bin"])
    except Exception as error:  # the hub client's errors share no base class
        raise NarSimError(f"Cannot load the model {name}: {first_line(error)}") from error


def _folder_digest(folder: Path) -> str:
    """Changes when a model is saved again, without reading gigabytes to find out."""
    digest = hashlib.sha256()
    for path in sorted(path for path in folder.rglob("*") if path.is_file()):
        size = path.stat().st_size
        digest.update(f"{path.relative_to(folder)}:{size}".encode())
        with path.open("rb") as file:
            for start in range(0, size, 1 << 18):
                file.seek(start)
                digest.update(file.read(1 << 18 if size < 1 << 22 else 1 << 12))
    return digest.hexdigest()[:16]

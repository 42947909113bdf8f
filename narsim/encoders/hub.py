"""Find a model's files: a folder, the local Hugging Face cache, or, once, the hub."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from narsim.errors import NarSimError, first_line
from narsim.files.derived import folder_digest
from narsim.paths import expand
from narsim.progress import log

_OWNERS = ["sentence-transformers", "cross-encoder"]  # whose models may be named without them
_STAGES = "modules.json"  # of a sentence-transformers pipeline
_WANTED = ["*.json", "*.txt", "*.model", "*.jinja"]
# Those that loaders read. A cache that another library filled may lack the rest.
_NEEDED = ["*config*.json", _STAGES, "*token*.json", "*.index.json", "*vocab*", "*merges.txt"]
_NEEDED += ["*.model", "*.jinja"]
_UNUSED = ["onnx/*", "openvino/*", "runs/*", "data_config.json"]
_WEIGHTS = ["*.safetensors", "*pytorch_model*.bin"]  # the first kind that a model has
_INCOMPLETE = "its download is incomplete, and the hub cannot be reached. Run again when it can."


@dataclass(frozen=True)
class Snapshot:
    name: str  # with its owner, if that was left out
    folder: Path
    revision: str  # the hub's commit, or a digest of a local folder
    listed: bool = True  # False if the hub could not be asked what files the model has


@cache
def fetch(name: str, revision: str | None = None) -> Snapshot:
    """The files of a model. Once they are all cached, this makes no network call."""
    folder = expand(name)
    if folder.is_dir():
        return Snapshot(name, folder.resolve(), folder_digest(folder))
    if name.startswith((".", "/", "~")):
        raise NarSimError(f"Cannot load the model {name}: there is no such folder.")
    names = full_names(name)
    return next((found for one in names for found in _cached(one, revision)), None) or _download(
        names, revision
    )


def fetch_encoder(name: str, revision: str | None, staged: bool) -> Snapshot:
    """Refuses files that another library left incomplete. `staged` is a sentence-transformers pipeline.

    Without them the loaders guess the tokens, the window and the pooling, and say nothing.
    """
    snapshot = fetch(name, revision)
    if not snapshot.listed:
        from huggingface_hub import try_to_load_from_cache

        files = ["tokenizer_config.json", "tokenizer.json", *[_STAGES] * staged]
        if staged and (snapshot.folder / _STAGES).exists():
            files += ["sentence_bert_config.json", "1_Pooling/config.json"]
        for file in files:  # each must be cached, or known not to exist
            if not try_to_load_from_cache(snapshot.name, file, revision=snapshot.revision):
                raise NarSimError(f"Cannot load the model {name}: {_INCOMPLETE}")
    return snapshot


def full_names(name: str) -> list[str]:
    """What a name may stand for on the hub, in the order tried."""
    return [name] if "/" in name else [name, *(f"{owner}/{name}" for owner in _OWNERS)]


def _cached(name: str, revision: str | None) -> Iterator[Snapshot]:
    """Snapshots that have every needed file of the hub's listing, which is cached with a download."""
    from huggingface_hub import get_cached_repo_tree, snapshot_download
    from huggingface_hub.errors import CachedRepoTreeNotFoundError

    for candidate in [revision] if revision else _revisions(name):
        with suppress(CachedRepoTreeNotFoundError, OSError, ValueError):
            weights = _weights([file.path for file in get_cached_repo_tree(name, revision=candidate)])
            folder = snapshot_download(
                name,
                revision=candidate,
                allow_patterns=_NEEDED + weights,
                ignore_patterns=_UNUSED,
                local_files_only=True,
            )
            yield Snapshot(name, Path(folder), Path(folder).name)


def _revisions(name: str) -> Iterator[str]:
    """The main branch, then the cached commits, newest first: a download by commit records no branch."""
    from huggingface_hub import CacheNotFound, constants, scan_cache_dir

    yield "main"
    with suppress(CacheNotFound):
        repos = scan_cache_dir(constants.HF_HUB_CACHE).repos
        cached = [one for repo in repos if repo.repo_id == name for one in repo.revisions]
        yield from (one.commit_hash for one in sorted(cached, key=lambda one: -one.last_modified))


def _weights(files: list[str]) -> list[str]:
    from huggingface_hub.utils import filter_repo_objects

    present = (
        kind
        for kind in _WEIGHTS
        if any(filter_repo_objects(files, allow_patterns=kind, ignore_patterns=_UNUSED))
    )
    return list(present)[:1]


def _download(names: list[str], revision: str | None) -> Snapshot:
    log.info("Downloading %s.", names[0])
    failures = []
    for name in names:
        try:
            return _complete(name, revision)
        except Exception as error:  # the hub client's errors share no base class
            failures.append(error)
    raise NarSimError(f"Cannot load the model {names[0]}: {_cause(failures)}") from failures[0]


def _complete(name: str, revision: str | None) -> Snapshot:
    """Only missing files are fetched. If the hub cannot be reached, this gives what is cached."""
    from huggingface_hub import snapshot_download, try_to_load_from_cache

    had = [bool(try_to_load_from_cache(name, one, revision=revision)) for one in ("config.json", _STAGES)]
    for kind in _WEIGHTS:
        patterns = [*_WANTED, kind]
        folder = Path(
            snapshot_download(name, revision=revision, allow_patterns=patterns, ignore_patterns=_UNUSED)
        )
        if any(folder.rglob(kind)):
            break
    if had == [True, False] and (folder / _STAGES).exists():
        log.warning(
            "%s was only partly cached. If narsim 1.0 ran it so, run `narsim cache clear=true`.", name
        )
    return next(_cached(name, folder.name), Snapshot(name, folder, folder.name, listed=False))


def _cause(failures: list[Exception]) -> str:
    """The hub answers 401 for a gated model and for a missing one alike, and explains further down."""
    from huggingface_hub import errors

    login = "run `hf auth login` or set HF_TOKEN."
    for error in failures:
        if isinstance(error, errors.GatedRepoError):
            return f"it is gated. Ask for access on its page at the hub, then {login}"
        if isinstance(error, errors.RevisionNotFoundError):
            return "it has no such revision."
        if isinstance(error, errors.IncompleteSnapshotError):
            return _INCOMPLETE
        if not isinstance(error, errors.RepositoryNotFoundError):
            return first_line(error)
    return f"it was not found on the hub or as a folder. Check the spelling. If it is private, {login}"

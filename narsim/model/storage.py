"""Checkpoints on disk: a folder of JSON and safetensors, from which no code is run."""

import json
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from narsim.encoders.adapter import adapter_file, adapter_name, shipped_adapters
from narsim.encoders.settings import ModelSpec
from narsim.errors import NarSimError, brief
from narsim.features.base import Feature, State
from narsim.features.registry import find_kind, make_feature, models_of, plugin_of, with_models
from narsim.files.atomic import atomic_file
from narsim.judge.polls import POLLS
from narsim.judge.settings import margin_names
from narsim.model.checkpoint import Checkpoint, Tiebreak, VoteWeights
from narsim.model.ranker import Term
from narsim.progress import log
from narsim.text.lexicon import lexicon_digest
from narsim.validation import build

FORMAT = 2  # format 1 lacks `plugin`, `polling` and `unrelated`
MANIFEST, TENSORS = "checkpoint.json", "tensors.safetensors"


@dataclass(frozen=True)
class _Entry(Term):
    name: str
    kind: str
    settings: dict[str, Any]
    state: list[str]
    plugin: str | None = None  # only ever quoted, to say what is missing


@dataclass(frozen=True)
class _Manifest:
    format: int
    features: list[_Entry]
    fusion: VoteWeights | None
    tiebreak: Tiebreak
    lexicon_digest: str
    training: dict[str, Any]
    metrics: dict[str, Any]
    files: dict[str, str]  # name to SHA-256
    unrelated: list[str] = field(default_factory=list)  # the feature of each row of that tensor


def save_checkpoint(checkpoint: Checkpoint, folder: Path) -> None:
    """Write every file in full before any takes its place."""
    with ExitStack() as stack:
        for name, content in to_files(checkpoint).items():
            file = stack.enter_context(atomic_file(folder / name))
            file.write(content)
            file.flush()


def load_checkpoint(folder: Path) -> Checkpoint:
    def path(name: str) -> Path:
        own = folder / name
        return own if own.exists() else shipped_adapters().get(name, own)

    found = _open(str(folder), lambda name: path(name).read_bytes(), lambda name: str(path(name)))
    return replace(found, folder=folder)


def to_files(checkpoint: Checkpoint) -> dict[str, bytes]:
    """The content of its folder. Adapters are copied in."""
    tensors = {
        f"{name}/{key}": np.asarray(array, order="C")
        for name, state in checkpoint.states.items()
        for key, array in state.items()
    }
    if checkpoint.unrelated:
        tensors["unrelated"] = np.array(list(checkpoint.unrelated.values()), dtype=np.float32)
    files = {TENSORS: save(tensors | {"rows": np.array(sorted(checkpoint.rows), dtype=np.int64)})}

    @cache
    def bundle(spec: ModelSpec) -> ModelSpec:
        if not spec.adapter:
            return spec
        content = Path(spec.adapter).read_bytes()
        name = adapter_name(content)
        files[name] = content
        return replace(spec, adapter=name)

    entries = [
        _Entry(
            **asdict(checkpoint.ranker[name]),
            name=name,
            kind=feature.kind,
            settings=asdict(with_models(feature, bundle)),
            state=sorted(checkpoint.states[name]),
            plugin=plugin_of(type(feature)),
        )
        for name, feature in checkpoint.features.items()
    ]
    manifest = _Manifest(
        FORMAT,
        entries,
        checkpoint.fusion,
        checkpoint.tiebreak,
        lexicon_digest(),
        checkpoint.training,
        checkpoint.metrics,
        {name: sha256(content).hexdigest() for name, content in files.items()},
        list(checkpoint.unrelated),
    )
    return {MANIFEST: (json.dumps(asdict(manifest), indent=2) + "\n").encode(), **files}


def from_files(files: dict[str, bytes], where: str) -> Checkpoint:
    """The reverse of `to_files`."""
    return _open(where, files.__getitem__, lambda name: adapter_file(files[name]))


def _open(where: str, read: Callable[[str], bytes], locate: Callable[[str], str]) -> Checkpoint:
    with _reporting_damage(where):
        data = json.loads(read(MANIFEST))
        is_newer = data["format"] > FORMAT
    if is_newer:
        raise NarSimError(
            f"The checkpoint {where} has format {data['format']}, newer than this narsim's {FORMAT}. "
            "Upgrade narsim."
        )
    with _reporting_damage(where):
        manifest = build(_Manifest, data)
    for entry in manifest.features:
        if not find_kind(entry.kind):
            raise NarSimError(f"The checkpoint {where} {_needs(entry)}")
    if manifest.lexicon_digest != lexicon_digest():
        log.warning("%s was trained with other word lists. Its scores may have shifted a little.", where)
    with _reporting_damage(where):
        return _assemble(manifest, read, locate)


def _needs(entry: _Entry) -> str:
    feature = f"its feature {brief(entry.name)} of kind {brief(entry.kind)}"
    if entry.plugin == "__main__":
        return f"needs the class that its training script defined for {feature}. Define or import it first."
    module = entry.plugin or "MODULE"
    return (
        f"needs {f'the plug-in {module}' if entry.plugin else 'a plug-in'} for {feature}. "
        f"If you trust it, add plugins=[{module}], or import it in Python."
    )


@contextmanager
def _reporting_damage(where: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = f"{Path(error.filename or '').name}: {error.strerror}"
        raise NarSimError(f"The checkpoint {where} is damaged or incomplete: {cause}.") from error
    except KeyError as error:
        raise NarSimError(f"The checkpoint {where} is damaged: it lacks {error}.") from error
    except (NarSimError, SafetensorError, ValueError, TypeError, RecursionError) as error:
        raise NarSimError(f"The checkpoint {where} is damaged: {error}") from error


def _assemble(manifest: _Manifest, read: Callable[[str], bytes], locate: Callable[[str], str]) -> Checkpoint:
    for name, digest in manifest.files.items():
        if Path(name).name != name or sha256(read(name)).hexdigest() != digest:
            raise NarSimError(f"{name} is not the file that was saved.")

    def feature(entry: _Entry) -> Feature:
        made = make_feature(entry.kind, entry.settings, entry.name)
        if any(spec.adapter not in (None, *manifest.files) for spec in models_of(made).values()):
            raise NarSimError(f"{entry.name} names an adapter that is not among its files.")
        return with_models(made, lambda spec: replace(spec, adapter=spec.adapter and locate(spec.adapter)))

    tensors, entries, votes = load(read(TENSORS)), manifest.features, manifest.fusion
    if not entries:
        raise NarSimError("it lists no features.")
    if votes and votes.ranker.keys() != {*(entry.name for entry in entries), *margin_names(votes.mode)}:
        raise NarSimError("its vote weights do not match its features.")
    features = {entry.name: feature(entry) for entry in entries}
    return Checkpoint(
        features,
        {entry.name: _state(entry, features[entry.name], tensors) for entry in entries},
        {entry.name: Term(entry.scale, entry.weight) for entry in entries},
        votes and replace(votes, polling=votes.polling or _polling_of_format_1(votes, manifest.training)),
        manifest.tiebreak,
        frozenset(tensors["rows"].tolist()),
        manifest.training,
        manifest.metrics,
        unrelated=dict(zip(manifest.unrelated, tensors.get("unrelated", ()), strict=True)),
    )


def _polling_of_format_1(votes: VoteWeights, training: dict[str, Any]) -> dict[str, Any]:
    """It is there only in the record of the training's settings."""
    settings = training.get("settings", {})
    recorded = settings.get("judge", {}) | settings.get("cascade", {}) | {"mode": votes.mode}
    return {key: recorded[key] for key in ("mode", "prompt", *POLLS[votes.mode].reads) if key in recorded}


def _state(entry: _Entry, feature: Feature, tensors: dict[str, np.ndarray]) -> State:
    """A feature that does not name its state must get all that was saved for it."""
    state = {key: tensors[f"{entry.name}/{key}"] for key in entry.state}
    named = feature.state_names()
    saved = {key for owner, _, key in (name.rpartition("/") for name in tensors) if owner == entry.name}
    if missing := (saved if named is None else named) - state.keys():
        raise NarSimError(f"the state of {entry.name} lacks {', '.join(sorted(missing))}.")
    for key in named or ():
        if state[key].ndim != 1 or not state[key].size or not np.isfinite(state[key]).all():
            raise NarSimError(f"the {key} of {entry.name} is not a vector of finite numbers.")
    return state

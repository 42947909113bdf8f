"""Checkpoints on disk: a folder of JSON and safetensors, from which no code is run."""

import json
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from narsim.encoders.settings import ModelSpec
from narsim.errors import NarSimError
from narsim.features.registry import make_feature, models_of, with_models
from narsim.files.atomic import atomic_file
from narsim.judge.settings import margin_names
from narsim.model.checkpoint import Checkpoint, Tiebreak, VoteWeights
from narsim.model.ranker import Term
from narsim.progress import log
from narsim.text.lexicon import lexicon_digest
from narsim.validation import build

FORMAT = 1
MANIFEST, TENSORS = "checkpoint.json", "tensors.safetensors"


@dataclass(frozen=True)
class _Entry(Term):
    name: str
    kind: str
    settings: dict[str, Any]
    state: list[str]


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


def save_checkpoint(checkpoint: Checkpoint, folder: Path) -> None:
    """Write every file in full before any takes its place. Adapters are copied in."""
    tensors = {
        f"{name}/{key}": array for name, state in checkpoint.states.items() for key, array in state.items()
    }
    files = {TENSORS: save(tensors | {"rows": np.array(sorted(checkpoint.rows), dtype=np.int64)})}

    def bundle(spec: ModelSpec) -> ModelSpec:
        if not spec.adapter:
            return spec
        content = Path(spec.adapter).read_bytes()
        name = f"adapter-{sha256(content).hexdigest()[:8]}.safetensors"
        files[name] = content
        return replace(spec, adapter=name)

    entries = [
        _Entry(
            **asdict(checkpoint.ranker[name]),
            name=name,
            kind=feature.kind,
            settings=asdict(with_models(feature, bundle)),
            state=sorted(checkpoint.states[name]),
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
    )
    text = json.dumps(asdict(manifest), indent=2) + "\n"
    with ExitStack() as stack:
        for name, content in {MANIFEST: text.encode(), **files}.items():
            file = stack.enter_context(atomic_file(folder / name))
            file.write(content)
            file.flush()


def load_checkpoint(folder: Path) -> Checkpoint:
    try:
        data = json.loads((folder / MANIFEST).read_bytes())
        version = data["format"]
        if version <= FORMAT:
            return _assemble(build(_Manifest, data), folder)
    except OSError as error:
        cause = f"{Path(error.filename or '').name}: {error.strerror}"
        raise NarSimError(f"The checkpoint {folder} is damaged or incomplete: {cause}.") from error
    except KeyError as error:
        raise NarSimError(f"The checkpoint {folder} is damaged: it lacks {error}.") from error
    except (NarSimError, SafetensorError, ValueError, TypeError, RecursionError) as error:
        raise NarSimError(f"The checkpoint {folder} is damaged: {error}") from error
    raise NarSimError(
        f"The checkpoint {folder} has format {version}, newer than this narsim's {FORMAT}. Upgrade narsim."
    )


def _assemble(manifest: _Manifest, folder: Path) -> Checkpoint:
    for name, digest in manifest.files.items():
        if Path(name).name != name or sha256((folder / name).read_bytes()).hexdigest() != digest:
            raise NarSimError(f"{name} is not the file that was saved.")
    tensors = load((folder / TENSORS).read_bytes())
    features = {}
    for entry in manifest.features:
        feature = make_feature(entry.kind, entry.settings, entry.name)
        if any(spec.adapter not in (None, *manifest.files) for spec in models_of(feature).values()):
            raise NarSimError(f"{entry.name} names an adapter that is not among its files.")
        features[entry.name] = with_models(
            feature, lambda spec: replace(spec, adapter=spec.adapter and str(folder / spec.adapter))
        )
    if not features:
        raise NarSimError("it lists no features.")
    fusion = manifest.fusion
    if fusion and fusion.ranker.keys() != {*features, *margin_names(fusion.mode)}:
        raise NarSimError("its vote weights do not match its features.")
    if manifest.lexicon_digest != lexicon_digest():
        log.warning("%s was trained with other word lists. Its scores may have shifted a little.", folder)
    return Checkpoint(
        features,
        {
            entry.name: {key: tensors[f"{entry.name}/{key}"] for key in entry.state}
            for entry in manifest.features
        },
        {entry.name: Term(entry.scale, entry.weight) for entry in manifest.features},
        manifest.fusion,
        manifest.tiebreak,
        frozenset(tensors["rows"].tolist()),
        manifest.training,
        manifest.metrics,
    )

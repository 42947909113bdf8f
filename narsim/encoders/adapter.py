"""Low-rank adapters: a safetensors file of `<layer>.up` and `<layer>.down` factors, and of heads."""

import hashlib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import load_file, save

from narsim.encoders.hub import full_names
from narsim.encoders.settings import ModelSpec
from narsim.errors import NarSimError
from narsim.files.atomic import atomic_file
from narsim.paths import expand, shipped, user_cache

FORMAT = 2  # format 1 has no heads
HEADS = "heads."  # how the name of a head's array starts


def save_adapter(path: Path, factors: Mapping[str, np.ndarray], base: ModelSpec) -> None:
    with atomic_file(path) as file:
        file.write(save(dict(factors), metadata={"format": str(FORMAT), "encoder": base.name}))


def adapter_file(content: bytes) -> str:
    """An adapter's bytes as a file in the user's cache, named by their digest."""
    path = user_cache() / "models" / f"adapter-{hashlib.sha256(content).hexdigest()[:24]}.safetensors"
    if not path.is_file() or path.read_bytes() != content:
        with atomic_file(path) as file:
            file.write(content)
    return str(path)


def adapter_name(content: bytes) -> str:
    """What a checkpoint calls an adapter."""
    return f"adapter-{hashlib.sha256(content).hexdigest()[:8]}.safetensors"


def adapter_base(path: str | Path) -> str:
    """The name of the encoder that an adapter was tuned on."""
    return _describe(path)[1]


def _describe(path: str | Path) -> tuple[int, str]:
    try:
        with safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
        version, base = int(metadata["format"]), metadata["encoder"]
    except (OSError, SafetensorError, KeyError, ValueError) as error:
        raise NarSimError(f"{path} is not an adapter from `narsim tune`: {error}") from error
    if version > FORMAT:
        raise NarSimError(
            f"{path} has adapter format {version}; this narsim reads up to {FORMAT}. Upgrade it."
        )
    return version, base


@cache
def shipped_adapters() -> dict[str, Path]:
    """By their `adapter_name`. The shipped checkpoints share these, and hold no copies."""
    files = sorted((shipped("checkpoints") / "adapters").glob("*.safetensors"))
    return {adapter_name(file.read_bytes()): file for file in files}


def shipped_adapter(encoder: str, of_release_1_0: bool = False) -> str | None:
    """The newest adapter that ships for this encoder, if there is one."""
    fitting = {
        version: str(file)
        for file in shipped_adapters().values()
        for version, base in [_describe(file)]
        if base in full_names(encoder)
    }
    return fitting.get(1 if of_release_1_0 else max(fitting, default=0))


def find_adapter(setting: str | None, encoder: str) -> str | None:
    """The file that `encoder.adapter` means."""
    if setting in ("auto", "auto-1.0"):
        return shipped_adapter(encoder, setting == "auto-1.0")
    return setting and str(expand(setting).absolute())


def merge_adapter(model: Any, spec: ModelSpec) -> None:
    """Add the adapter into the model's weights, after which it costs nothing to run."""
    assert spec.adapter
    if (base := adapter_base(spec.adapter)) != spec.name:
        raise NarSimError(f"{spec.adapter} was tuned on {base}, not on {spec.name}.")
    factors = load_file(spec.adapter)
    for layer in {name.rpartition(".")[0] for name in factors if not name.startswith(HEADS)}:
        up, down = (factors[f"{layer}.{part}"].astype(np.float32) for part in ("up", "down"))
        weight = model.get_submodule(layer).weight.data
        weight += weight.new_tensor(up @ down)

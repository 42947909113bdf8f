"""Which model to run, and how."""

import hashlib
import os
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Literal, Self

from narsim.encoders.hub import fetch
from narsim.errors import NarSimError
from narsim.paths import expand

BI_ENCODER = "sentence-transformers/all-mpnet-base-v2"
SMALL_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
CROSS_ENCODER = "cross-encoder/ms-marco-MiniLM-L6-v2"


@dataclass(frozen=True)
class ModelSpec:
    """Everything about a model that changes its output."""

    name: str
    revision: str | None = None
    prefix: str | None = None  # None: the model's own
    adapter: str | None = None  # a file written by `narsim tune`

    def pinned(self) -> Self:
        """This model at the revision now at hand, and findable from any working folder."""
        snapshot = fetch(self.name, self.revision)
        name = str(snapshot.folder) if self.is_folder else snapshot.name
        if self.is_folder and self.revision not in (None, snapshot.revision):
            raise NarSimError(f"The model in {name} has changed since training. Train the checkpoint again.")
        return replace(self, name=name, revision=snapshot.revision)

    @property
    def is_folder(self) -> bool:
        return expand(self.name).is_dir()

    def identity(self) -> str:
        """A digest for cache keys. A hub model with a known revision needs no file to be present."""
        known = self if self.revision and len(self.revision) == 40 else self.pinned()
        parts = (known.name, known.revision, self.prefix, self.adapter and file_digest(self.adapter))
        return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


@dataclass(frozen=True)
class Compute:
    """Where models run.

    On a CPU, `auto` is ONNX Runtime in int8 for an encoder with heads. For other models it is PyTorch in bf16
    where the CPU has that, else ONNX Runtime in fp32.
    """

    backend: Literal["auto", "onnx", "torch"] = "auto"
    precision: Literal["auto", "fp32", "bf16", "int8"] = "auto"
    device: str = "cpu"
    threads: int | None = None

    def resolved(self, has_heads: bool = False) -> Self:
        on_cpu = self.device == "cpu"
        if self.backend == "onnx" and (self.precision == "bf16" or not on_cpu):
            raise NarSimError(
                "compute.backend=onnx runs in fp32 or int8, on the CPU only. Use compute.backend=torch."
            )
        may_round = on_cpu and self.backend != "torch"
        if self.precision == "int8" and not may_round:
            raise NarSimError("compute.precision=int8 needs compute.backend=onnx and compute.device=cpu.")
        if self.threads is not None and self.threads < 1:
            raise NarSimError("compute.threads must be at least 1.")
        precision, backend = self.precision, self.backend
        if precision == "auto" and has_heads and may_round:
            precision = "int8"
        if precision == "auto":
            precision = "bf16" if on_cpu and backend != "onnx" and has_native_bf16() else "fp32"
        if backend == "auto":
            backend = "onnx" if on_cpu and precision != "bf16" else "torch"
        return replace(self, backend=backend, precision=precision)

    @property
    def cores(self) -> int:
        """Counted only when asked for, since that takes an import."""
        return self.threads or usable_cores()


def file_digest(path: str | Path) -> str:
    try:
        return hashlib.sha256(Path(path).read_bytes()).hexdigest()
    except OSError as error:
        raise NarSimError(f"Cannot read {path}: {error.strerror}.") from error


@cache
def has_native_bf16() -> bool:
    """Whether the CPU multiplies bf16 in hardware, and oneDNN has not been told to leave that unused."""
    if os.environ.get("ONEDNN_MAX_CPU_ISA", "").upper().startswith("AVX2"):
        return False
    with suppress(OSError):
        return bool({"avx512_bf16", "amx_bf16"} & set(Path("/proc/cpuinfo").read_text().split()))
    return False


def usable_cores() -> int:
    """The cores that this process's affinity, a container's quota and OMP_NUM_THREADS allow."""
    from joblib import cpu_count

    asked = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(cpu_count(), int(asked))) if asked.isdigit() else cpu_count()

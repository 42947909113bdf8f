"""Where cache misses are computed: in this process, or on Ray."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from narsim.encoders.encoders import Encoders
from narsim.encoders.ray_runtime import RayEncoders
from narsim.encoders.settings import Compute
from narsim.errors import NarSimError


@dataclass(frozen=True)
class Runtime:
    name: Literal["local", "ray"] = "local"
    address: str | None = None  # None starts a cluster on this machine
    workers: int | None = None  # None is as many as the cluster has room for

    def encoders(self, cache_dir: Path, compute: Compute | None = None) -> Encoders:
        if self.workers is not None and self.workers < 1:
            raise NarSimError("runtime.workers must be at least 1.")
        if self.name == "ray":
            return RayEncoders(cache_dir, compute or Compute(), self.address, self.workers)
        if self.address or self.workers:
            raise NarSimError("runtime.address and runtime.workers need runtime=ray.")
        return Encoders(cache_dir, compute)

"""Encoders whose cache misses are computed on Ray Data. The cache stays with the driver."""

import logging
import pickle
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from narsim.encoders.adapter import adapter_file
from narsim.encoders.cache import Arrays, Item
from narsim.encoders.encoders import Encoders, shared
from narsim.encoders.network import ModelKind, Network
from narsim.encoders.ray_cluster import connect
from narsim.encoders.settings import Compute, ModelSpec, usable_cores
from narsim.errors import NarSimError, first_line
from narsim.paths import cache_folder
from narsim.progress import untimed

Run = Callable[[Network, list[Item]], Iterator[tuple[Item, Arrays]]]

_BLOCK = 4000  # characters in a task: a few seconds on one core


class RayEncoders(Encoders):
    batch_size = 2048

    def __init__(self, cache_dir: Path, compute: Compute, address: str | None, workers: int | None) -> None:
        if not find_spec("ray"):
            raise NarSimError("runtime=ray needs the ray extra: pip install 'narsim[ray]'")
        if compute.device != "cpu":
            raise NarSimError("runtime=ray runs on CPUs. Use runtime=local with compute.device.")
        super().__init__(cache_dir, compute)
        self.address, self.workers = address, workers
        self.threads = compute.threads or 1  # of each worker

    @property
    def step(self) -> int:
        return self.batch_size

    def _arguments(self) -> tuple[Any, ...]:
        return *super()._arguments(), self.address, self.workers

    def _run(
        self, kind: ModelKind, spec: ModelSpec, run: Run[Item], items: list[Item]
    ) -> Iterator[tuple[Item, Arrays]]:
        cores = self.threads * self.workers if self.workers else max(self.threads, usable_cores())
        with untimed():
            connect(self.address, cores)
            import ray.data

        adapter = Path(spec.adapter).read_bytes() if spec.adapter else None
        job = _Job(kind, spec.pinned(), adapter, replace(self.compute_for(spec), threads=self.threads), run)
        blocks = [{"block": pickle.dumps(block)} for block in _blocks(items)]
        _silence(ray.data.DataContext.get_current())
        done = ray.data.from_items(blocks, override_num_blocks=len(blocks)).map_batches(
            job.work,
            batch_size=None,
            compute=ray.data.TaskPoolStrategy(size=self.workers and min(self.workers, len(blocks))),
            num_cpus=self.threads,
        )
        try:
            for row in done.iter_rows():
                results = pickle.loads(row["block"])
                if isinstance(results, NarSimError):
                    raise NarSimError(f"On a Ray worker: {results}")
                yield from results
        except ray.exceptions.RayError as error:
            cause = first_line(getattr(error, "cause", None) or error)
            raise NarSimError(f"Ray failed: {cause}\nWhat was computed is cached; run again.") from error


@dataclass(frozen=True)
class _Job:
    """All that a worker needs. The precision is the driver's, since the cache key names it."""

    kind: ModelKind
    spec: ModelSpec
    adapter: bytes | None
    compute: Compute
    run: Run[Any]

    def work(self, batch: dict[str, Any]) -> dict[str, Any]:
        return {"block": [pickle.dumps(self._results(pickle.loads(block))) for block in batch["block"]]}

    def _results(self, items: list[Any]) -> list[tuple[Any, Arrays]] | NarSimError:
        try:
            spec = replace(self.spec, adapter=adapter_file(self.adapter)) if self.adapter else self.spec
            encoders = shared(Encoders, cache_folder(None), self.compute)  # its cache is never opened
            return list(self.run(encoders.network(self.kind, spec), items))
        except NarSimError as error:
            return error


def _blocks(items: list[Any]) -> Iterator[list[Any]]:
    """Texts of like length, longest first, so that little is padded and the workers finish together."""
    block, size = [], 0
    for item in sorted(items, key=lambda item: -sum(map(len, item))):
        block.append(item)
        size += sum(map(len, item))
        if size >= _BLOCK:
            yield block
            block, size = [], 0
    if block:
        yield block


def _silence(context: Any) -> None:
    context.enable_progress_bars = context.print_on_execution_start = False
    logging.getLogger("ray.data").setLevel(logging.CRITICAL)

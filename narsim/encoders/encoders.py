"""The one door to the models. Each text is encoded once, and a model loads only on a cache miss."""

import threading
from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from narsim.encoders import bi, cross, old_vectors
from narsim.encoders.bi import EncodedText, Sentences
from narsim.encoders.cache import Arrays, Item, VectorCache
from narsim.encoders.cross import Pair
from narsim.encoders.heads import heads_of
from narsim.encoders.network import ModelKind, Network
from narsim.encoders.settings import Compute, ModelSpec
from narsim.files.names import short_name
from narsim.progress import log, progress_bar, untimed

_STORE_EVERY = 32  # results; the most that a killed run loses
_STEP = 8  # rows a core: enough that the cores seldom wait for each other


class Encoders:
    batch_size = 256  # the rows that callers should ask about at once

    def __init__(self, cache_dir: Path, compute: Compute | None = None) -> None:
        self.cache = VectorCache(cache_dir)
        self.compute = compute or Compute()
        self.compute.resolved()  # it refuses settings that clash
        self.shortened = 0  # pairs that did not fit a cross-encoder's window
        self._loaded, self._loading = cache(self._load), threading.Lock()
        self._producer = cache(self._name_producer)
        self._last_read = lru_cache(maxsize=1)(self._read)  # one feature after another asks for the same

    def __reduce__(self) -> tuple[Any, ...]:
        """Only the settings travel. A pool's worker gets them with every task, and loads each model once."""
        return shared, (type(self), *self._arguments())

    def _arguments(self) -> tuple[Any, ...]:
        return self.cache.path.parent.absolute(), self.compute

    @property
    def step(self) -> int:
        """The rows to take through every model at once, so that progress shows within seconds."""
        on_cpu = self.compute.device == "cpu"
        return min(self.batch_size, _STEP * self.compute.cores) if on_cpu else self.batch_size

    def compute_for(self, spec: ModelSpec) -> Compute:
        return self.compute.resolved(has_heads=bool(heads_of(spec)))

    def network(self, kind: ModelKind, spec: ModelSpec) -> Network:
        """The loaded model, which all threads share."""
        with self._loading, untimed():
            return self._loaded(kind, spec)

    def read(self, spec: ModelSpec, texts: Iterable[Sentences]) -> dict[Sentences, EncodedText]:
        return self._last_read(spec, tuple(texts))

    def _read(self, spec: ModelSpec, texts: tuple[Sentences, ...]) -> dict[Sentences, EncodedText]:
        found = self._cached("bi", spec, texts, bi.read, "Encoding")
        return {
            text: EncodedText(
                **arrays | {name: arrays[name].astype("f4") for name in ("vector", "sentences")}
            )
            for text, arrays in found.items()
        }

    def token_ends(self, spec: ModelSpec, texts: Iterable[Sentences]) -> dict[Sentences, dict[int, int]]:
        """Where each token of `read` first ends. It is cached, since the tokenizer comes with the model."""
        found = self.cache.get_or_compute(
            f"token ends {spec.identity()}",
            texts,
            lambda missing: [dict(bi.token_ends(self.network("bi", spec), missing))],
        )
        return {
            text: dict(zip(arrays["tokens"].tolist(), arrays["ends"].tolist(), strict=True))
            for text, arrays in found.items()
        }

    def score(self, spec: ModelSpec, pairs: Iterable[Pair]) -> dict[Pair, float]:
        found = self._cached("cross", spec, pairs, cross.score, "Cross-encoding")
        self.shortened += sum(bool(arrays["shortened"][0]) for arrays in found.values())
        return {pair: float(arrays["score"][0]) for pair, arrays in found.items()}

    def rewrite(
        self, name: str, texts: Iterable[str], how: Callable[[list[str]], Iterable[str]]
    ) -> dict[str, str]:
        """Cache a slow rewriting of texts, such as role labelling, under a name that identifies it."""

        def compute(missing: list[str]) -> Iterator[tuple[str, Arrays]]:
            for text, result in zip(missing, how(missing), strict=True):
                yield text, {"text": np.frombuffer(result.encode(), dtype=np.uint8)}

        found = self.cached(name, texts, compute, "Parsing")
        return {text: arrays["text"].tobytes().decode() for text, arrays in found.items()}

    def cached(
        self,
        producer: str,
        items: Iterable[Item],
        run: Callable[[list[Item]], Iterator[tuple[Item, Arrays]]],
        activity: str,
    ) -> dict[Item, Arrays]:
        """Any slow work on items, with a progress bar, stored under a name that identifies it."""
        return self.cache.get_or_compute(producer, items, lambda missing: _groups(run, missing, activity))

    def report_shortened(self) -> None:
        if self.shortened:
            log.info(
                "%d pairs were too long for the cross-encoder, which skipped their middles.", self.shortened
            )
        self.shortened = 0

    def _cached(
        self,
        kind: ModelKind,
        spec: ModelSpec,
        items: Iterable[Item],
        run: Callable[[Network, list[Item]], Iterator[tuple[Item, Arrays]]],
        activity: str,
    ) -> dict[Item, Arrays]:
        producer = self._producer(kind, spec)
        activity += f" with {short_name(spec.name)}"
        return self.cached(producer, items, lambda missing: self._run(kind, spec, run, missing), activity)

    def _name_producer(self, kind: ModelKind, spec: ModelSpec) -> str:
        """Vectors that release 1.0 got wrong are left behind under the name that it gave them."""
        name = f"{kind} {spec.identity()} {self.compute_for(spec).precision}"
        if kind == "cross" or spec.name in old_vectors.KNOWN_RIGHT:
            return name
        verdict = self.cache.get_or_compute(
            "right in 1.0", [name], lambda _: [{name: {"right": np.array([old_vectors.were_right(spec)])}}]
        )
        return name if verdict[name]["right"][0] else f"{name} v2"

    def _run(
        self,
        kind: ModelKind,
        spec: ModelSpec,
        run: Callable[[Network, list[Item]], Iterator[tuple[Item, Arrays]]],
        items: list[Item],
    ) -> Iterator[tuple[Item, Arrays]]:
        """Compute cache misses, in any order. Another runtime overrides this."""
        return run(self.network(kind, spec), items)

    def _load(self, kind: ModelKind, spec: ModelSpec) -> Network:
        compute, failure = self.compute_for(spec), None
        if compute.backend == "onnx":
            from narsim.encoders.onnx_conversion import ConversionError
            from narsim.encoders.onnx_network import OnnxNetwork

            try:
                return OnnxNetwork(kind, spec, compute)
            except ConversionError as error:
                failure = str(error)
        from narsim.encoders.torch_network import TorchNetwork

        network = TorchNetwork(kind, spec, compute)
        if failure:
            log.warning(
                "ONNX failed for %s (%s), so it runs as with compute.backend=torch.", spec.name, failure
            )
        return network


@cache
def shared(cls: type[Encoders], *arguments: Any) -> Encoders:
    """One instance for these arguments, which holds its models for as long as the process lives."""
    return cls(*arguments)


def _groups(
    run: Callable[[list[Item]], Iterator[tuple[Item, Arrays]]], items: list[Item], activity: str
) -> Iterator[dict[Item, Arrays]]:
    group: dict[Item, Arrays] = {}
    effort = sum(len(str(item)) for item in items)  # the longest go first, so a count would mislead
    with progress_bar(len(items), activity, "text", effort) as bar:
        for item, arrays in run(items):
            group[item] = arrays
            bar.update(1, len(str(item)))
            if len(group) == _STORE_EVERY:
                yield group
                group = {}
    yield group

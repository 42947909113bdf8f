"""An encoder whose lower layers run once for each text, and whose top layers carry an adapter."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from safetensors.numpy import load_file
from torch.nn.functional import normalize

from narsim.batches import batched
from narsim.encoders.adapter import HEADS
from narsim.encoders.batching import batches_by_length
from narsim.encoders.bi import TOKEN_DIMENSIONS, Sentences
from narsim.encoders.cache import Arrays
from narsim.encoders.chunking import Chunk, chunk_text
from narsim.encoders.encoders import Encoders
from narsim.encoders.network import Tokens, model_inputs
from narsim.encoders.settings import ModelSpec
from narsim.encoders.torch_modules import load_module
from narsim.errors import NarSimError
from narsim.progress import progress_bar
from narsim.training.tuning.int8 import use_int8

Ids = tuple[int, ...]
_BUDGET = 768  # tokens in one forward pass
_AT_ONCE = 128  # texts whose lower states are in memory together
_SAMPLE = (
    "A stranger comes to town, and someone hides him from the soldiers.",
    "When the war ends, she learns that he betrayed her brother; he flees, but is caught and dies in prison.",
)


class _Reached(Exception):
    """Ends a forward pass at the first tuned layer, with that layer's input."""


class EncodedBatch(NamedTuple):
    """A batch of texts as the top layer leaves them."""

    vectors: torch.Tensor  # a unit vector for each, as prediction would pool it
    sentences: list[torch.Tensor]  # each one's sentence vectors and their lengths, as in `EncodedText`
    lengths: list[torch.Tensor]
    tokens: list[list[int]]  # each one's distinct tokens,
    token_states: torch.Tensor  # and their summed states, one text after another


class LowRank(torch.nn.Module):
    """A forward hook that adds `up @ down` to a linear layer. It starts as zero."""

    def __init__(self, linear: Any, rank: int) -> None:
        super().__init__()
        self.down = torch.nn.Parameter(torch.randn(rank, linear.in_features) / linear.in_features**0.5)
        self.up = torch.nn.Parameter(torch.zeros(linear.out_features, rank))
        linear.register_forward_hook(self._add)

    def _add(self, _: Any, inputs: tuple[torch.Tensor, ...], output: torch.Tensor) -> torch.Tensor:
        narrow = inputs[0].flatten(0, -2) @ self.down.T
        return torch.addmm(output.flatten(0, -2), narrow, self.up.T).view_as(output)


class TunableEncoder(torch.nn.Module):
    """Its only weights are the adapter's. The lower layers' states stay in the cache until a batch asks."""

    def __init__(self, spec: ModelSpec, layers: int, rank: int, encoders: Encoders) -> None:
        super().__init__()
        module, self.tokenizer, self.layout = load_module("bi", spec)
        model = getattr(module.stages[0], "auto_model", None)
        stacks = [part for part in model.modules() if isinstance(part, torch.nn.ModuleList)] if model else []
        if not model or not stacks:
            raise NarSimError(f"{spec.name} has no transformer layers to tune.")
        self._run, self._cache = module.__call__, encoders.cache
        stack, frozen = stacks[0], max(0, len(stacks[0]) - layers)
        int8 = encoders.compute.precision == "int8"
        self._producer = f"layer {frozen} {spec.identity()}" + " int8" * int8
        tuned = {part for part in stack[frozen:].modules() if isinstance(part, torch.nn.Linear)}
        self.names = [name for name, part in model.named_modules() if part in tuned]

        expected = self._forward(self._sequences(self._chunks([_SAMPLE])))[0]
        if int8:
            use_int8(model)
        self._stacks = stack, list(stack), frozen
        self._replayed: torch.Tensor | None = None
        stack[frozen].register_forward_pre_hook(self._at_first_tuned)
        self.adapters = torch.nn.ModuleList(LowRank(model.get_submodule(name), rank) for name in self.names)
        sample = self([_SAMPLE])
        self.width = sample.sentences[0].shape[1]
        if torch.cosine_similarity(sample.vectors, expected.mean(dim=0)).item() < (0.98 if int8 else 0.999):
            raise NarSimError(
                f"The layers of {spec.name} cannot be run apart. Set tuning.layers={frozen + layers}."
            )

    def prepare(self, texts: Sequence[Sentences]) -> None:
        """Run the frozen layers over the texts that the cache lacks."""
        with progress_bar(len(texts), "Running the frozen layers", "text") as bar:
            for some in batched(sorted(texts, key=lambda text: sum(map(len, text))), _AT_ONCE):
                self._lower_states(self._sequences(self._chunks(some)))
                bar.update(len(some))

    def forward(self, texts: Sequence[Sentences]) -> EncodedBatch:
        chunks = self._chunks(texts)
        outputs = iter(self._upper(self._sequences(chunks)))
        vectors, sentences, lengths, tokens, sums = [], [], [], [], []
        for own in chunks:
            read = list(zip(own, outputs, strict=False))
            vectors.append(torch.stack([pooled for _, (pooled, _) in read]).mean(dim=0))
            states = torch.cat([rows[len(one.before) :][: len(one.tokens)] for one, (_, rows) in read])
            lengths.append(torch.tensor([owner for one in own for owner in one.owners]).bincount())
            sentences.append(torch.stack([rows.mean(dim=0) for rows in states.split(lengths[-1].tolist())]))
            ids, places = torch.tensor([i for one in own for i in one.tokens]).unique(return_inverse=True)
            kept = states[:, :TOKEN_DIMENSIONS]
            tokens.append(ids.tolist())
            sums.append(kept.new_zeros(len(ids), kept.shape[1]).index_add(0, places, kept))
        return EncodedBatch(normalize(torch.stack(vectors)), sentences, lengths, tokens, torch.cat(sums))

    def factors(self) -> dict[str, np.ndarray]:
        return {
            f"{name}.{part}": factor.detach().half().numpy()
            for name, adapter in zip(self.names, self.adapters, strict=True)
            for part, factor in adapter.named_parameters()
        }

    def start_from(self, path: str) -> None:
        """Take the factors of an adapter with the same layers and rank."""
        arrays = {name: one for name, one in load_file(path).items() if not name.startswith(HEADS)}
        if {name: one.shape for name, one in arrays.items()} != {
            name: one.shape for name, one in self.factors().items()
        }:
            raise NarSimError(f"{path} was tuned with other values of tuning.layers or tuning.rank.")
        for name, adapter in zip(self.names, self.adapters, strict=True):
            for part, factor in adapter.named_parameters():
                factor.data = torch.from_numpy(arrays[f"{name}.{part}"]).float()

    def _chunks(self, texts: Sequence[Sentences]) -> list[list[Chunk]]:
        return [chunk_text(text, self.tokenizer, self.layout) for text in texts]

    def _sequences(self, chunks: list[list[Chunk]]) -> list[Ids]:
        return [(*one.before, *one.tokens, *self.layout.after) for own in chunks for one in own]

    def _upper(self, sequences: list[Ids]) -> list[tuple[torch.Tensor, torch.Tensor]]:
        """Each sequence's pooled vector and token states."""
        lower, rows = self._lower_states(sequences), dict[int, Any]()
        stack, layers, frozen = self._stacks
        del stack[:]
        stack.extend(layers[frozen:])
        for batch in batches_by_length([len(ids) for ids in sequences], _BUDGET):
            states = [torch.tensor(lower[sequences[i]]["states"]).float() for i in batch]
            self._replayed = torch.nn.utils.rnn.pad_sequence(states, batch_first=True)
            outputs = zip(*self._forward([sequences[i] for i in batch]), strict=True)
            rows.update(zip(batch, outputs, strict=True))
        return [rows[i] for i in range(len(sequences))]

    def _lower_states(self, sequences: list[Ids]) -> dict[Ids, Arrays]:
        return self._cache.get_or_compute(self._producer, sequences, self._run_lower)

    def _run_lower(self, sequences: list[Ids]) -> Iterator[dict[Ids, Arrays]]:
        stack, layers, _ = self._stacks
        del stack[:]
        stack.extend(layers)
        self._replayed = None
        for batch in batches_by_length([len(ids) for ids in sequences], _BUDGET):
            chosen = [sequences[i] for i in batch]
            try:
                self._forward(chosen)
            except _Reached as reached:
                states = reached.args[0].half().numpy()
            yield {ids: {"states": row[: len(ids)].copy()} for ids, row in zip(chosen, states, strict=True)}

    def _at_first_tuned(self, _: Any, inputs: tuple[torch.Tensor, ...]) -> tuple[torch.Tensor, ...]:
        if self._replayed is None:
            raise _Reached(inputs[0])
        return self._replayed, *inputs[1:]

    def _forward(self, sequences: list[Ids]) -> tuple[torch.Tensor, ...]:
        inputs = model_inputs([Tokens(list(ids)) for ids in sequences], self.layout.pad)
        return self._run(*map(torch.from_numpy, inputs.values()))

"""An encoder whose lower layers run once for each text, and whose top layers carry an adapter."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch

from narsim.encoders.batching import batches_by_length
from narsim.encoders.bi import Sentences
from narsim.encoders.cache import Arrays
from narsim.encoders.chunking import chunk_text
from narsim.encoders.encoders import Encoders
from narsim.encoders.network import Tokens, model_inputs
from narsim.encoders.settings import ModelSpec
from narsim.encoders.torch_modules import load_module
from narsim.errors import NarSimError

Ids = tuple[int, ...]
_BUDGET = 1024  # tokens in one forward pass


class _Reached(Exception):
    """Ends a forward pass at the first tuned layer, with that layer's input."""


class LowRank(torch.nn.Module):
    """A forward hook that adds `up @ down` to a linear layer. It starts as zero."""

    def __init__(self, linear: torch.nn.Linear, rank: int) -> None:
        super().__init__()
        self.down = torch.nn.Parameter(torch.randn(rank, linear.in_features) / linear.in_features**0.5)
        self.up = torch.nn.Parameter(torch.zeros(linear.out_features, rank))
        linear.register_forward_hook(lambda _, inputs, output: output + inputs[0] @ self.down.T @ self.up.T)


class TunableEncoder(torch.nn.Module):
    def __init__(
        self, spec: ModelSpec, texts: Sequence[Sentences], layers: int, rank: int, encoders: Encoders
    ) -> None:
        super().__init__()
        self.module, tokenizer, self.layout = load_module("bi", spec)
        model = getattr(self.module.stages[0], "auto_model", None)
        stacks = [part for part in model.modules() if isinstance(part, torch.nn.ModuleList)] if model else []
        if not model or not stacks:
            raise NarSimError(f"{spec.name} has no transformer layers to tune.")
        stack = stacks[0]
        frozen = max(0, len(stack) - layers)
        tuned = {
            part for layer in stack[frozen:] for part in layer.modules() if isinstance(part, torch.nn.Linear)
        }
        self.names = [name for name, part in model.named_modules() if part in tuned]
        self.adapters = torch.nn.ModuleList(LowRank(model.get_submodule(name), rank) for name in self.names)

        after = self.layout.after
        self.chunks = {
            text: [
                (*chunk.before, *chunk.tokens, *after) for chunk in chunk_text(text, tokenizer, self.layout)
            ]
            for text in texts
        }
        sequences = [ids for chunks in self.chunks.values() for ids in chunks]
        expected = self._forward(sequences[:1]).detach()
        hook = stack[frozen].register_forward_pre_hook(_stop)
        producer = f"layer {frozen} {spec.identity()}"
        self.states = encoders.cached(producer, sequences, self._lower_states, "Running the frozen layers")
        hook.remove()

        del stack[:frozen]
        stack[0].register_forward_pre_hook(lambda _, inputs: (self._replayed, *inputs[1:]))
        if torch.cosine_similarity(self._pooled(sequences[:1]), expected).item() < 0.999:
            raise NarSimError(
                f"The layers of {spec.name} cannot be run apart. Set tuning.layers={frozen + layers}."
            )

    def forward(self, texts: Sequence[Sentences]) -> torch.Tensor:
        """A unit vector for each text, as prediction would pool it."""
        pooled = self._pooled([ids for text in texts for ids in self.chunks[text]])
        parts = pooled.split([len(self.chunks[text]) for text in texts])
        return torch.nn.functional.normalize(torch.stack([part.mean(dim=0) for part in parts]))

    def factors(self) -> dict[str, np.ndarray]:
        return {
            f"{name}.{part}": factor.detach().half().numpy()
            for name, adapter in zip(self.names, self.adapters, strict=True)
            for part, factor in adapter.named_parameters()
        }

    def _pooled(self, sequences: list[Ids]) -> torch.Tensor:
        rows: dict[int, torch.Tensor] = {}
        for batch in batches_by_length([len(ids) for ids in sequences], _BUDGET):
            states = [torch.from_numpy(self.states[sequences[i]]["states"].astype(np.float32)) for i in batch]
            self._replayed = torch.nn.utils.rnn.pad_sequence(states, batch_first=True)
            rows.update(zip(batch, self._forward([sequences[i] for i in batch]), strict=True))
        return torch.stack([rows[i] for i in range(len(sequences))])

    def _lower_states(self, sequences: list[Ids]) -> Iterator[tuple[Ids, Arrays]]:
        for batch in batches_by_length([len(ids) for ids in sequences], _BUDGET):
            try:
                self._forward([sequences[i] for i in batch])
            except _Reached as reached:
                states = reached.args[0].half().numpy()
            for i, row in zip(batch, states, strict=True):
                yield sequences[i], {"states": row[: len(sequences[i])].copy()}

    def _forward(self, sequences: list[Ids]) -> torch.Tensor:
        inputs = model_inputs([Tokens(list(ids)) for ids in sequences], self.layout.pad)
        return self.module(*map(torch.from_numpy, inputs.values()))[0]


def _stop(_: Any, inputs: tuple[torch.Tensor, ...]) -> None:
    raise _Reached(inputs[0])

"""What the back ends have in common: token ids go in, arrays come out."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from tokenizers import Tokenizer

from narsim.encoders.batching import batches_by_length, pad

ModelKind = Literal["bi", "cross"]
INPUTS = ("input_ids", "attention_mask", "token_type_ids")


@dataclass(frozen=True)
class TokenLayout:
    """How a model wants its tokens."""

    window: int
    pad: int
    before: list[int]  # special tokens
    after: list[int]
    prefix: str  # it is tokenised together with the text

    @property
    def room(self) -> int:
        """For the prefix and the text."""
        return self.window - len(self.before) - len(self.after)


@dataclass(frozen=True)
class Tokens:
    ids: list[int]
    types: list[int] | None = None


def plain_tokenizer(serialised: str) -> Tokenizer:
    """It neither pads nor truncates, and reads "[SEP]" in a story as text. Threads may share it."""
    tokenizer = Tokenizer.from_str(serialised)
    tokenizer.no_padding()
    tokenizer.no_truncation()
    tokenizer.encode_special_tokens = True
    return tokenizer


def model_inputs(batch: Sequence[Tokens], pad_id: int) -> dict[str, np.ndarray]:
    ids = pad([tokens.ids for tokens in batch], pad_id)
    mask = pad([[1] * len(tokens.ids) for tokens in batch], 0)
    types = pad([tokens.types or [0] * len(tokens.ids) for tokens in batch], 0)
    return dict(zip(INPUTS, (ids, mask, types), strict=True))


class Network(ABC):
    """A bi-encoder gives (pooled vector, token states) for a sequence, a cross-encoder (logits,)."""

    tokenizer: Tokenizer
    layout: TokenLayout
    batch_tokens: int

    @abstractmethod
    def forward(self, inputs: list[dict[str, np.ndarray]]) -> Iterator[list[np.ndarray]]:
        """The outputs of each batch, in order."""

    def run(self, sequences: Sequence[Tokens]) -> Iterator[tuple[int, list[np.ndarray]]]:
        """Each sequence's position and outputs, longest first."""
        groups = list(batches_by_length([len(tokens.ids) for tokens in sequences], self.batch_tokens))
        inputs = [model_inputs([sequences[i] for i in group], self.layout.pad) for group in groups]
        for group, outputs in zip(groups, self.forward(inputs), strict=True):
            for row, position in enumerate(group):
                yield position, [output[row] for output in outputs]

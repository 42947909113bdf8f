"""An encoder that stays as it is, so that only heads learn."""

from collections.abc import Sequence

import numpy as np
import torch
from safetensors.numpy import load_file

from narsim.encoders.adapter import HEADS
from narsim.encoders.bi import Sentences
from narsim.encoders.encoders import Encoders
from narsim.encoders.settings import ModelSpec
from narsim.training.tuning.encoder import EncodedBatch
from narsim.training.tuning.targets import read_vectors


class FixedEncoder:
    """It stands in for a `TunableEncoder`, and reads each text once, as prediction does."""

    def __init__(self, spec: ModelSpec, encoders: Encoders) -> None:
        self.spec, self.encoders = spec, encoders
        self.width = self([("A story.",)]).sentences[0].shape[1]

    def prepare(self, texts: Sequence[Sentences]) -> None:
        read_vectors(texts, self.spec, self.encoders, "the stories")

    def __call__(self, texts: Sequence[Sentences]) -> EncodedBatch:
        read = list(map(self.encoders.read(self.spec, texts).__getitem__, texts))
        return EncodedBatch(
            torch.from_numpy(np.array([one.vector for one in read])),
            [torch.tensor(one.sentences) for one in read],
            [torch.tensor(one.lengths) for one in read],
            [one.tokens.tolist() for one in read],
            torch.from_numpy(np.vstack([one.token_states for one in read])),
        )

    def factors(self) -> dict[str, np.ndarray]:
        arrays = load_file(self.spec.adapter) if self.spec.adapter else {}
        return {name: one for name, one in arrays.items() if not name.startswith(HEADS)}

"""An adapter's heads, which tell a card's fields from the sentence vectors of a story's one pass."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Literal

import numpy as np
from safetensors.numpy import load_file

from narsim.encoders.adapter import HEADS, adapter_base
from narsim.encoders.bi import EncodedText
from narsim.encoders.settings import ModelSpec

Part = Literal["theme", "course", "outcome", "ending", "motifs"]


@dataclass(frozen=True)
class Head:
    """Attention pools the sentences, and a linear map gives a vector or the logits of some tags."""

    query: np.ndarray  # a sentence's attention grows with its cosine to this,
    places: np.ndarray  # and with these weights on its `places_of`
    weight: np.ndarray
    bias: np.ndarray

    def attention(self, text: EncodedText) -> np.ndarray:
        directions = text.sentences / np.linalg.norm(text.sentences, axis=1, keepdims=True)
        places = places_of(len(text.lengths))
        return softmax(directions @ self.query + places @ self.places + np.log(text.lengths))

    def __call__(self, text: EncodedText) -> np.ndarray:
        pooled = (self.attention(text) @ text.sentences).astype(np.float32)
        return self.weight @ (pooled / np.linalg.norm(pooled)) + self.bias


def places_of(sentences: int) -> np.ndarray:
    """For each sentence: whether it is the first, whether it is the last, and how far along it stands."""
    along = np.linspace(0, 1, sentences, dtype=np.float32)
    return np.stack([along == 0, along == 1, along], axis=1)


def softmax(logits: np.ndarray) -> np.ndarray:
    raised = np.exp(logits - logits.max())
    return raised / raised.sum()


def heads_of(spec: ModelSpec) -> dict[str, Head]:
    """By the part of a card that each tells. An adapter has heads only for what its training data had."""
    if not spec.adapter:
        return {}
    path = Path(spec.adapter)
    status = path.stat() if path.exists() else None
    return _load(spec.adapter, status and (status.st_ino, status.st_mtime_ns))


@lru_cache(maxsize=8)
def _load(path: str, version: tuple[int, int] | None) -> dict[str, Head]:
    adapter_base(path)  # it says what is wrong with a file that is no adapter
    arrays: dict[str, dict[str, np.ndarray]] = {}
    for name, array in load_file(path).items():
        if name.startswith(HEADS):
            part, field = name.removeprefix(HEADS).split(".")
            arrays.setdefault(part, {})[field] = array.astype(np.float32)
    return {part: Head(**fields) for part, fields in arrays.items()}

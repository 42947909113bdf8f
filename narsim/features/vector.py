"""Features that are a cosine between one vector for each story."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from narsim.encoders.cross import Pair
from narsim.encoders.encoders import Encoders
from narsim.errors import NarSimError
from narsim.features.base import Extracted, Feature, State, stories_of
from narsim.features.encoder import EncoderFeature


class Cosine(Feature):
    """A story's view is a few unit rows. Its vector is their mean, once each is centred."""

    centred: bool

    @abstractmethod
    def views(self, stories: Sequence[str], encoders: Encoders) -> list[np.ndarray]: ...

    def extract(self, pairs: Sequence[Pair], encoders: Encoders) -> Extracted:
        stories = stories_of(pairs)
        return dict(zip(stories, self.views(stories, encoders), strict=True))

    def fit(self, pairs: Sequence[Pair], extracted: Extracted) -> State:
        if not self.centred:
            return {}
        means = [unit(extracted[story]).mean(axis=0) for story in stories_of(pairs)]
        return {"mean": np.mean(means, axis=0).astype(np.float32)}

    def state_names(self) -> set[str]:
        return {"mean"} if self.centred else set()

    def vector(self, view: np.ndarray, state: State) -> np.ndarray:
        rows = centre(view, state) if self.centred else unit(view)
        return unit(rows.mean(axis=0))

    def similarities(self, pairs: Sequence[Pair], extracted: Extracted, state: State) -> np.ndarray:
        vectors = {story: self.vector(extracted[story], state) for story in stories_of(pairs)}
        return np.array([vectors[anchor] @ vectors[candidate] for anchor, candidate in pairs])


def centre(rows: np.ndarray, state: State) -> np.ndarray:
    """Unit rows, less the training stories' mean, as unit rows again."""
    if (saved := len(state["mean"])) != rows.shape[-1]:
        raise NarSimError(
            f"The checkpoint does not fit its encoder: a feature's mean has {saved} numbers, and its vectors "
            f"have {rows.shape[-1]}. Train the checkpoint again."
        )
    return unit(unit(rows) - state["mean"])


@dataclass(frozen=True)
class VectorFeature(Cosine, EncoderFeature):
    """A cosine between vectors that come from an encoder."""

    centred: bool = True


def unit(rows: np.ndarray) -> np.ndarray:
    rows = np.asarray(rows, dtype=np.float64)
    return rows / np.maximum(np.sqrt((rows * rows).sum(axis=-1, keepdims=True)), 1e-9)

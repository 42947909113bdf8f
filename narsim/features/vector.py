"""Features that are a cosine between one vector for each story."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from narsim.encoders.bi import Reading
from narsim.encoders.cross import Pair
from narsim.encoders.encoders import Encoders
from narsim.encoders.settings import ModelSpec
from narsim.features.base import Feature, Material, State, stories_of
from narsim.text.masking import Masked, mask, unmasked


@dataclass(frozen=True)
class VectorFeature(Feature):
    """A story's view is a few unit rows. Its vector is their mean, once each is centred."""

    encoder: ModelSpec
    masked: bool = True
    centred: bool = True

    @abstractmethod
    def views(self, stories: Sequence[str], encoders: Encoders) -> list[np.ndarray]: ...

    def extract(self, pairs: Sequence[Pair], encoders: Encoders) -> Material:
        stories = stories_of(pairs)
        return dict(zip(stories, self.views(stories, encoders), strict=True))

    def fit(self, pairs: Sequence[Pair], material: Material) -> State:
        if not self.centred:
            return {}
        means = [unit(material[story]).mean(axis=0) for story in stories_of(pairs)]
        return {"mean": np.mean(means, axis=0).astype(np.float32)}

    def vector(self, view: np.ndarray, state: State) -> np.ndarray:
        rows = unit(unit(view) - state["mean"]) if self.centred else unit(view)
        return unit(rows.mean(axis=0))

    def similarities(self, pairs: Sequence[Pair], material: Material, state: State) -> np.ndarray:
        vectors = {story: self.vector(material[story], state) for story in stories_of(pairs)}
        return np.array([vectors[anchor] @ vectors[candidate] for anchor, candidate in pairs])

    def text(self, story: str) -> Masked:
        return mask(story) if self.masked else unmasked(story)

    def readings(self, stories: Sequence[str], encoders: Encoders) -> list[Reading]:
        """The pass over each whole story, which all features with this encoder and masking share."""
        texts = [self.text(story).sentences for story in stories]
        found = encoders.read(self.encoder, texts)
        return [found[text] for text in texts]


def unit(rows: np.ndarray) -> np.ndarray:
    rows = np.asarray(rows, dtype=np.float64)
    return rows / np.maximum(np.sqrt((rows * rows).sum(axis=-1, keepdims=True)), 1e-9)

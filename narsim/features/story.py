"""The whole story's vector."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from narsim.encoders.encoders import Encoders
from narsim.features.vector import VectorFeature


@dataclass(frozen=True)
class StoryVector(VectorFeature):
    kind = "story"
    meaning = "How alike the two stories are in meaning, each read as a whole."
    advantage = "it reads more like the anchor as a whole"

    def views(self, stories: Sequence[str], encoders: Encoders) -> list[np.ndarray]:
        return [text.vector[None] for text in self.encode(stories, encoders)]

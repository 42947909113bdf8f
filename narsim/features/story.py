"""The whole story's vector."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from narsim.encoders.encoders import Encoders
from narsim.features.vector import VectorFeature


@dataclass(frozen=True)
class Story(VectorFeature):
    kind = "story"

    def views(self, stories: Sequence[str], encoders: Encoders) -> list[np.ndarray]:
        return [reading.vector[None] for reading in self.readings(stories, encoders)]

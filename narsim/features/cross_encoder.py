"""The cross-encoder's logit for the anchor and a candidate read together."""

from collections.abc import Sequence
from dataclasses import dataclass

from narsim.encoders.cross import Pair
from narsim.encoders.encoders import Encoders
from narsim.encoders.settings import ModelSpec
from narsim.features.base import Extracted, Feature


@dataclass(frozen=True)
class CrossEncoder(Feature):
    kind = "cross_encoder"
    meaning = "How relevant a search model finds the story, reading it together with the anchor."
    advantage = "a search model finds it more relevant to the anchor"
    cross_encoder: ModelSpec

    def extract(self, pairs: Sequence[Pair], encoders: Encoders) -> Extracted:
        return encoders.score(self.cross_encoder, pairs)

"""The candidate's length. Annotators lean towards the longer one; that is a habit, not narrative likeness."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from narsim.encoders.cross import Pair
from narsim.encoders.encoders import Encoders
from narsim.features.base import Extracted, Feature


@dataclass(frozen=True)
class Length(Feature):
    """Log length, held between two word counts so that padding a story cannot buy a verdict."""

    kind = "length"
    narrative = False
    shortest: int = 50
    longest: int = 250

    def extract(self, pairs: Sequence[Pair], encoders: Encoders) -> Extracted:
        return {
            pair: math.log(min(max(len(pair[1].split()), self.shortest, 1), self.longest)) for pair in pairs
        }

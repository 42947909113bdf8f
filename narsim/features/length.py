"""The candidate's length. Annotators lean towards the longer one; that is a habit, not narrative likeness."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from narsim.data.triple import Triple
from narsim.encoders.cross import Pair
from narsim.encoders.encoders import Encoders
from narsim.features.base import Extracted, Feature


@dataclass(frozen=True)
class Length(Feature):
    """Log length, held between two word counts so that padding a story cannot buy a verdict."""

    kind = "length"
    meaning = "Favours the longer of A and B, as annotators tend to. It ignores the anchor."
    advantage = "it is the longer story"
    narrative = False
    shortest: int = 50
    longest: int = 250

    def extract(self, pairs: Sequence[Pair], encoders: Encoders) -> Extracted:
        return {
            pair: math.log(min(max(len(pair[1].split()), self.shortest, 1), self.longest)) for pair in pairs
        }

    def remark(self, triple: Triple) -> str:
        a, b = len(triple.a.split()), len(triple.b.split())
        is_held = min(a, b) < self.shortest or max(a, b) > self.longest
        return (
            f"A has {a:,} words, B {b:,}" + f" (counted as {self.shortest} to {self.longest})" * is_held + "."
        )

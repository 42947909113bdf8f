"""Scores computed elsewhere, which come with the triples."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from narsim.data.triple import Triple
from narsim.encoders.cross import Pair
from narsim.encoders.encoders import Encoders
from narsim.errors import NarSimError, brief
from narsim.features.base import Extracted, Feature
from narsim.files.columns import find_column
from narsim.files.rows import parse_number


@dataclass(frozen=True)
class Column(Feature):
    """`a` and `b` name the columns that say how like the anchor each candidate is."""

    kind = "column"
    narrative = False  # a story alone has no such score
    a: str
    b: str

    @property
    def meaning(self) -> str:
        return f"Scores that came with the triples, in the columns “{self.a}” and “{self.b}”."

    def remark(self, triple: Triple) -> str:
        return f"A has {_score(triple, self.a):g}, B {_score(triple, self.b):g}."

    def pairs(self, triples: Iterable[Triple]) -> list[Pair]:
        """The score takes the candidate's place, since two rows may score the same stories differently."""
        return [
            (triple.anchor, repr(_score(triple, name))) for triple in triples for name in (self.a, self.b)
        ]

    def extract(self, pairs: Sequence[Pair], encoders: Encoders) -> Extracted:
        return {pair: float(pair[1]) for pair in pairs}


def _score(triple: Triple, name: str) -> float:
    try:
        if (column := find_column(name, triple.extra)) is None:
            raise NarSimError(f"the column {brief(name)} is missing, and a feature takes its scores from it")
        return parse_number(triple.extra[column], f"the score {brief(column)}")
    except NarSimError as error:
        raise NarSimError(f"{triple.origin or 'A triple'}: {error}") from None

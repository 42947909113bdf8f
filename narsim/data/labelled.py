"""Labelled triples under a name, to fit on or to score."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from narsim.data.checked import each_source, is_path
from narsim.data.named import is_named
from narsim.data.roles import ColumnNames
from narsim.data.sources import read_triples
from narsim.data.triple import Triple
from narsim.errors import NarSimError
from narsim.files.names import short_name

MODEL_WRITTEN = "model-written, model-labelled"


@dataclass(frozen=True)
class LabelledSet:
    name: str
    triples: Sequence[Triple]
    sources: Sequence[str] = ()  # the names of its files or splits
    skipped: int = 0  # bad rows

    @classmethod
    def read(cls, source: Any, columns: ColumnNames = None, skip_bad: bool = False) -> Self:
        """A file, a split's name, a DataFrame, a list of those, or a list of triples."""
        if isinstance(source, cls):
            return source
        sources = each_source(source)
        any_own = not all(map(is_named, sources))  # then `columns` are for those, and need no warning
        files = [
            read_triples(
                one, labelled=True, columns=None if any_own and is_named(one) else columns, skip_bad=skip_bad
            )
            for one in sources
        ]
        triples = [triple for file in files for triple in file]
        if not triples:
            raise NarSimError("There are no labelled triples to use.")
        names = [short_name(one) if is_path(one) else "given in Python" for one in sources]
        return cls(" + ".join(names), triples, names, sum(file.skipped for file in files))

    def __str__(self) -> str:
        return f"{self.name} ({len(self.triples):,} triples)"

    @property
    def labels(self) -> np.ndarray:
        return np.array([triple.label for triple in self.triples], dtype=bool)

    @property
    def is_model_written(self) -> bool:
        return all(triple.extra.get("source") == MODEL_WRITTEN for triple in self.triples)

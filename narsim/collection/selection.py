"""Which results a search or a list of pairs is asked for, and what to say when none is good."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from narsim.collection.index import Index
from narsim.collection.tags import TagFilter
from narsim.data.triple import Story
from narsim.errors import NarSimError
from narsim.model.reader import StoryReader
from narsim.model.scale import share_in_words


@dataclass(frozen=True)
class Selection:
    k: int
    shortlist: int
    rerank: int
    tags: TagFilter

    @classmethod
    def checked(cls, k: int, shortlist: int, tags: TagFilter, reader: StoryReader, rerank: int = 0) -> Self:
        """Made before a corpus is indexed, which can take hours."""
        for name, value, least in (("k", k, 1), ("shortlist", shortlist, 1), ("rerank", rerank, 0)):
            if value < least:
                raise NarSimError(f"{name} must be at least {least}.")
        if tags and not reader.cards and not any(reader.any_cards([Story("A king falls.")])):
            raise NarSimError(
                "This checkpoint cannot tell motifs or endings, so it cannot filter by them. "
                "Use checkpoint=default, or experiment=cards."
            )
        return cls(k, max(k, shortlist, rerank), rerank, tags)

    def among(self, index: Index) -> np.ndarray:
        """The positions of the stories that pass the filter, one for each distinct text."""
        return index.originals[self.tags.passes(index.tags)[index.originals]]


def poor_match(results: Sequence[Any]) -> str | None:
    """What to tell the reader of these hits or pairs, if all are weak."""
    if not results or not all(one.weak for one in results):
        return None
    best = share_in_words(max(one.percentile for one in results))
    return f"Nothing matches well. The best is closer than {best} of unrelated pairs, which chance can give."

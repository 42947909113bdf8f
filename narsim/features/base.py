"""What a feature is, and the one path from triples to margins that training and prediction share."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from narsim.cards.card import Card
from narsim.data.triple import Triple
from narsim.encoders.cross import Pair
from narsim.encoders.encoders import Encoders
from narsim.errors import NarSimError

State = Mapping[str, np.ndarray]  # what a feature learns from the training stories, such as their mean
Extracted = Mapping[Any, Any]  # what it needs from the models, by story or by pair


@dataclass(frozen=True)
class Feature(ABC):
    """Scores how like an anchor a candidate is; higher is closer.

    A subclass is a frozen dataclass whose fields are its settings. Its `kind` is the name that configs and
    checkpoints use, and defining the class registers that name.
    """

    kind: ClassVar[str]
    narrative: ClassVar[bool] = True  # False keeps it out of embeddings and search
    reads_cards: ClassVar[bool] = False  # True makes each story in its pairs a `CardedStory`
    insight: ClassVar[int] = 0  # of the features of one aspect, those with the most serve `aspect=`

    @property
    def aspect(self) -> str | None:
        """`theme`, `course` or `outcome`, if it compares that alone."""
        return None

    def pairs(self, triples: Iterable[Triple]) -> list[Pair]:
        """What it compares: two pairs for each triple, A's and then B's."""
        return pairs_of(triples)

    @abstractmethod
    def extract(self, pairs: Sequence[Pair], encoders: Encoders) -> Extracted:
        """The slow part. It fits nothing, so one result serves every fold."""

    def fit(self, pairs: Sequence[Pair], extracted: Extracted) -> State:
        """What it learns from the training pairs, as arrays. The checkpoint keeps them."""
        return {}

    def state_names(self) -> set[str] | None:
        """The names of the vectors that `fit` gives, for checking a checkpoint. None leaves that open."""
        return None

    def similarities(self, pairs: Sequence[Pair], extracted: Extracted, state: State) -> np.ndarray:
        """One number a pair, from that pair alone. By default, `extract` gave that number."""
        return np.array([extracted[pair] for pair in pairs], dtype=np.float64)

    def margins(self, triples: Sequence[Triple], extracted: Extracted, state: State) -> np.ndarray:
        """A's similarity less B's, for each triple."""
        similarities = np.asarray(self.similarities(self.pairs(triples), extracted, state))
        if similarities.shape != (2 * len(triples),) or not np.isfinite(similarities).all():
            raise NarSimError(f"The feature of kind {self.kind} must give one finite number for each pair.")
        return similarities[0::2] - similarities[1::2]

    def evidence(self, story: str) -> list[str]:
        """The sentences that this feature rests on, if it singles some out."""
        return []

    def tags(self, stories: Sequence[str], encoders: Encoders) -> list[Card] | None:
        """Each story's ending and motifs, if this feature can tell them with no LLM."""
        return None


def pairs_of(triples: Iterable[Triple]) -> list[Pair]:
    return [(triple.anchor, candidate) for triple in triples for candidate in (triple.a, triple.b)]


def stories_of(pairs: Iterable[Pair]) -> list[str]:
    return list(dict.fromkeys(story for pair in pairs for story in pair))

"""What a feature is, and the one path from triples to margins that training and prediction share."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np

from narsim.cards.card import Card
from narsim.data.triple import Triple
from narsim.encoders.cross import Pair
from narsim.encoders.encoders import Encoders
from narsim.errors import NarSimError

State = Mapping[str, np.ndarray]  # what a feature learns from the training stories, such as their mean
Extracted = Mapping[Any, Any]  # what it needs from the models, by story or by pair


@dataclass(frozen=True)
class WordMatch:
    """A word of the anchor and its counterpart in one candidate, both as they were written."""

    side: Literal["a", "b"]
    anchor: str
    candidate: str
    share: float  # its part of the lead of A over B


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

    @property
    def meaning(self) -> str:
        """One line that says what it measures, for the report. By default, the start of its docstring."""
        line = " ".join((type(self).__doc__ or "").strip().partition("\n\n")[0].split())
        is_written = line and not line.startswith(f"{type(self).__name__}(")  # else it is the dataclass's
        return line if is_written else f"The score that a feature of the kind “{self.kind}” gives a story."

    @property
    def advantage(self) -> str | None:
        """What a lead says of a candidate. It completes "Story A is closer because"."""
        aspect = "course of action" if self.aspect == "course" else self.aspect
        return aspect and f"its {aspect} is more like the anchor's"

    @property
    def is_possible(self) -> bool:
        """False leaves it out of a design, as for a head that its encoder lacks."""
        return True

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

    def evidence(self, story: str, encoders: Encoders | None = None) -> list[str]:
        """The sentences that this feature rests on, as written, if it singles some out.

        Explanations always pass the encoders, unless an override takes the story alone.
        """
        return []

    def word_matches(
        self, triples: Sequence[Triple], state: State, encoders: Encoders
    ) -> list[tuple[float, list[WordMatch]]] | None:
        """Each triple's margin and the pairs of words within it, if this feature matches words."""
        return None

    def sentence_leads(
        self, triples: Sequence[Triple], state: State, encoders: Encoders
    ) -> list[np.ndarray] | None:
        """Each triple's margin, split among the anchor's sentences, if it is a sum over them."""
        return None

    def remark(self, triple: Triple) -> str | None:
        """The plain facts behind its margin, such as the candidates' word counts."""
        return None

    def tags(self, stories: Sequence[str], encoders: Encoders) -> list[Card] | None:
        """Each story's ending and motifs, if this feature can tell them with no LLM."""
        return None


def pairs_of(triples: Iterable[Triple]) -> list[Pair]:
    return [(triple.anchor, candidate) for triple in triples for candidate in (triple.a, triple.b)]


def stories_of(pairs: Iterable[Pair]) -> list[str]:
    return list(dict.fromkeys(story for pair in pairs for story in pair))

"""A trained ranker with all that prediction needs."""

import hashlib
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field

from narsim.data.triple import Triple
from narsim.encoders.settings import CROSS_ENCODER, ModelSpec
from narsim.features.base import Feature, State
from narsim.model.ranker import Ranker
from narsim.model.scale import Scale, Unrelated
from narsim.validation import build, warn_unused


@dataclass(frozen=True)
class Tiebreak:
    """The cross-encoder decides when the score gap is at most `epsilon`."""

    enabled: bool = False
    epsilon: Annotated[float, Field(ge=0)] = 0.01
    cross_encoder: ModelSpec = field(default=ModelSpec(CROSS_ENCODER))
    unit: Annotated[float, Field(gt=0, allow_inf_nan=False)] = 1.0  # log-odds in a gap of 1


@dataclass(frozen=True)
class VoteWeights:
    """The weights fitted with a judge's margins among the features."""

    judge: str
    mode: str
    ranker: Ranker
    polling: dict[str, Any] = field(default_factory=dict)  # how the judge was asked


@dataclass(frozen=True)
class Checkpoint:
    """With no arguments, the empty checkpoint that leaves everything to the judge."""

    features: dict[str, Feature] = field(default_factory=dict)
    states: dict[str, State] = field(default_factory=dict)
    ranker: Ranker = field(default_factory=dict)
    fusion: VoteWeights | None = None
    tiebreak: Tiebreak = field(default_factory=Tiebreak)
    rows: frozenset[int] = frozenset()  # the `row_digest` of each training triple
    training: dict[str, Any] = field(default_factory=dict)
    metrics: dict[str, Any] = field(default_factory=dict)
    folder: Path | None = None  # where it was loaded from
    aspect: str | None = None  # the one that it has been narrowed to
    unrelated: Unrelated = field(default_factory=dict)  # what its percentiles come from

    def with_tiebreak(self, enabled: bool | None, epsilon: float | None) -> Self:
        """None keeps what was set in training."""
        changes = {
            key: value for key, value in {"enabled": enabled, "epsilon": epsilon}.items() if value is not None
        }
        tiebreak = build(Tiebreak, asdict(self.tiebreak) | changes, "tiebreak")
        if epsilon is not None and not tiebreak.enabled:
            warn_unused(["tiebreak.epsilon"], "without tiebreak.enabled=true")
        return replace(self, tiebreak=tiebreak)

    @property
    def weighted(self) -> dict[str, Feature]:
        """The features that count without a judge."""
        return {name: feature for name, feature in self.features.items() if self.ranker[name].weight}

    @property
    def scale(self) -> Scale | None:
        return Scale.of(self.ranker, self.unrelated)

    @property
    def needs_cards(self) -> bool:
        fused = self.fusion.ranker if self.fusion else {}
        weights = {name: term.weight or fused.get(name, term).weight for name, term in self.ranker.items()}
        return any(feature.reads_cards and weights[name] for name, feature in self.features.items())

    def has_seen(self, triple: Triple) -> bool:
        return row_digest(triple) in self.rows


def row_digest(triple: Triple) -> int:
    """Recognises a triple, in either order, without holding its text."""
    digest = hashlib.sha256(ascii([triple.anchor, *sorted([triple.a, triple.b])]).encode()).digest()
    return int.from_bytes(digest[:7])

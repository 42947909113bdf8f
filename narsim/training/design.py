"""How the ranker is fitted. The values are in `configs/`."""

from dataclasses import dataclass, field, replace
from typing import Annotated, Literal

from pydantic import Field

from narsim.features.base import Feature
from narsim.model.checkpoint import Tiebreak

NonNegative = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Count = Annotated[int, Field(ge=1)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]


@dataclass(frozen=True)
class RankerSettings:
    epochs: Annotated[int, Field(ge=0)]
    learning_rate: Positive
    batch_size: Count
    shrinkage: NonNegative  # pull towards the proportions of the features' priors
    l2: NonNegative  # pull towards the starting weights
    nonnegative: bool
    prune: NonNegative  # a weight below this share of the largest becomes zero
    scaling: Literal["each", "shared"]  # shared keeps the paper's weighted sum of raw cosines


@dataclass(frozen=True)
class TrainerSettings:
    folds: Annotated[int, Field(ge=2)]
    repeats: Count


@dataclass(frozen=True)
class Design:
    """Everything that decides what training produces from given triples."""

    features: dict[str, Feature]
    priors: dict[str, float]
    ranker: RankerSettings
    trainer: TrainerSettings
    seed: int = 0
    tiebreak: Tiebreak = field(default_factory=Tiebreak)

    def without(self, *names: str) -> "Design":
        return replace(self, features={name: f for name, f in self.features.items() if name not in names})

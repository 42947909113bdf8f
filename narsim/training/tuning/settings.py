"""How an encoder is tuned. The values are in `configs/tune.yaml`."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from narsim.training.design import Count, NonNegative, Positive


@dataclass(frozen=True)
class TuningSettings:
    layers: Annotated[int, Field(ge=0)]
    rank: Count
    epochs: Count
    learning_rate: Positive
    batch_size: Count  # stories; a group is never split
    pair_weight: NonNegative
    abstract_weight: NonNegative
    head_weight: NonNegative

"""How an encoder is tuned. The values are in `configs/tune.yaml`."""

from dataclasses import dataclass

from narsim.training.design import Count, NonNegative, Positive


@dataclass(frozen=True)
class TuningSettings:
    layers: Count
    rank: Count
    epochs: Count
    learning_rate: Positive
    batch_size: Count  # stories; a group is never split
    pair_weight: NonNegative
    abstract_weight: NonNegative
    head_weight: NonNegative

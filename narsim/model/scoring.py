"""The ranker's score for two stories, from its narrative features, with its percentile."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from narsim.batches import batched
from narsim.encoders.cross import Pair
from narsim.encoders.encoders import Encoders
from narsim.errors import NarSimError
from narsim.model.blas import one_blas_thread
from narsim.model.checkpoint import Checkpoint
from narsim.model.ranker import by_name


@dataclass(frozen=True)
class Score:
    contributions: dict[str, float]  # each feature's slope times its similarity
    percentile: float | None  # None if the checkpoint has no scale

    @property
    def total(self) -> float:
        return math.fsum(self.contributions.values())


@one_blas_thread()
def score_pairs(
    pairs: Sequence[Pair], checkpoint: Checkpoint, encoders: Encoders, symmetric: bool = False
) -> list[Score]:
    """A cross-encoder depends on the stories' order. `symmetric` takes the mean of both orders."""
    features = {name: feature for name, feature in checkpoint.weighted.items() if feature.narrative}
    if not features:
        raise NarSimError("This checkpoint has no feature with a weight that compares two stories.")
    scale, scores = checkpoint.scale, list[Score]()
    for batch in batched(pairs, encoders.batch_size):
        read = batch + [(b, a) for a, b in batch if symmetric]
        similarities = {}
        for name, feature in features.items():
            found = feature.similarities(read, feature.extract(read, encoders), checkpoint.states[name])
            similarities[name] = np.reshape(found, (-1, len(batch))).mean(axis=0)
        percentiles = scale.percentiles(similarities).round(2).tolist() if scale else [None] * len(batch)
        for i, percentile in enumerate(percentiles):
            shares = {name: checkpoint.ranker[name].slope * float(similarities[name][i]) for name in features}
            scores.append(Score(by_name(shares), percentile))
    return scores

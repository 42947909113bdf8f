"""One vector a story, whose cosine is the part of the ranker that vectors can carry."""

from collections.abc import Sequence

import numpy as np

from narsim.encoders.encoders import Encoders
from narsim.errors import NarSimError
from narsim.features.vector import Cosine, unit
from narsim.model.checkpoint import Checkpoint

_MOST_DIMENSIONS = 8192  # Track B's limit


def embed(stories: Sequence[str], checkpoint: Checkpoint, encoders: Encoders) -> np.ndarray:
    """The features' unit vectors side by side, each scaled by the root of its slope.

    The dot product of two is then the ranker's weighted sum of cosines. Length, the alignment, the
    cross-encoder and any feature with a negative weight have no such form and are left out.
    """
    slopes = {name: term.slope for name, term in checkpoint.ranker.items() if term.weight > 0}
    blocks: list[np.ndarray] = []
    for name in sorted(slopes, key=lambda name: -checkpoint.ranker[name].weight):
        feature = checkpoint.features[name]
        if isinstance(feature, Cosine) and feature.narrative:
            vectors = [
                feature.vector(view, checkpoint.states[name]) for view in feature.views(stories, encoders)
            ]
            if sum(block.shape[1] for block in blocks) + len(vectors[0]) <= _MOST_DIMENSIONS:
                blocks.append(np.sqrt(slopes[name]) * np.stack(vectors))
    if not blocks:
        raise NarSimError("This checkpoint has no vector feature with a weight, so it cannot embed stories.")
    return unit(np.hstack(blocks)).astype(np.float32)

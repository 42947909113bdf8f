"""How alike unrelated training stories are, from which a checkpoint's percentiles come."""

from collections.abc import Mapping, Sequence
from itertools import permutations

import numpy as np

from narsim.data.triple import Triple
from narsim.encoders.cross import Pair
from narsim.encoders.encoders import Encoders
from narsim.features.alignment import Alignment
from narsim.features.base import Extracted, Feature, State, pairs_of, stories_of
from narsim.features.story import StoryVector
from narsim.model.aspects import stand_ins

_PARTNERS = 10  # drawn for each story
_FEWEST, _MOST = 100, 5000  # pairs


def unrelated_pairs(triples: Sequence[Triple]) -> list[Pair]:
    """Stories that share no triple. The same triples give the same pairs, or none if they are too few."""
    stories = sorted(stories_of(pairs_of(triples)))
    related = {pair for triple in triples for pair in permutations(triple.stories, 2)}
    drawn = np.sort(np.random.default_rng(0).integers(len(stories), size=(_PARTNERS * len(stories), 2)))
    pairs = dict.fromkeys((stories[i], stories[j]) for i, j in drawn if i != j)
    kept = [pair for pair in pairs if pair not in related][:_MOST]
    return kept if len(kept) >= _FEWEST else []


def measure(feature: Feature, pairs: Sequence[Pair], extracted: Extracted, state: State) -> np.ndarray | None:
    """None for a feature that would have to read each of these pairs anew."""
    if not (pairs and feature.narrative and all(story in extracted for story in stories_of(pairs))):
        return None
    return np.asarray(feature.similarities(pairs, extracted, state), dtype=np.float32)


def measure_stand_ins(
    features: Mapping[str, Feature], pairs: Sequence[Pair], encoders: Encoders
) -> dict[str, np.ndarray]:
    """For the aspects that no feature compares. They pool a pass over the story that is already cached."""
    return {
        f"{name} of {reader}": stand_in.similarities(pairs, stand_in.extract(pairs, encoders), {})
        for reader, feature in features.items()
        if pairs and type(feature) in (StoryVector, Alignment)
        for name, stand_in in stand_ins(features, reader).items()
    }

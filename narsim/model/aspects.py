"""Comparing on one aspect alone: theme, course of action or outcome."""

from collections.abc import Mapping
from dataclasses import fields, replace

from narsim.errors import NarSimError
from narsim.features.base import Feature
from narsim.features.component import NarrativeComponent
from narsim.features.encoder import EncoderFeature
from narsim.judge.settings import ASPECTS
from narsim.model.checkpoint import Checkpoint
from narsim.model.ranker import Ranker, Term
from narsim.progress import log
from narsim.validation import unknown_choice


def with_aspects(checkpoint: Checkpoint) -> tuple[Checkpoint, dict[str, Ranker]]:
    """A ranker for each aspect that the checkpoint can compare, and the checkpoint with their features.

    No labels exist for one aspect alone, so its features have equal weights and nothing is fitted.
    """
    features, states, scales = dict(checkpoint.features), dict(checkpoint.states), dict(checkpoint.ranker)
    unrelated, reader = dict(checkpoint.unrelated), story_reader(checkpoint)
    for name, stand_in in stand_ins(checkpoint.features, reader).items() if reader else ():
        features[name], states[name], scales[name] = stand_in, {}, scales[reader]
        if f"{name} of {reader}" in unrelated:
            unrelated[name] = unrelated[f"{name} of {reader}"]
    rankers = {}
    for aspect in ASPECTS:
        able = {name: feature.insight for name, feature in features.items() if feature.aspect == aspect}
        if best := [name for name in able if able[name] == max(able.values())]:
            rankers[aspect] = {name: Term(scales[name].scale, 1 / len(best)) for name in best}
    return replace(checkpoint, features=features, states=states, unrelated=unrelated), rankers


def each_aspect(checkpoint: Checkpoint, has_cards: bool) -> dict[str, Checkpoint]:
    """A checkpoint for each aspect that can be compared, with that aspect's features alone."""
    extended, rankers = with_aspects(checkpoint)
    return {
        aspect: replace(
            extended, features={name: extended.features[name] for name in own}, ranker=own, aspect=aspect
        )
        for aspect, own in rankers.items()
        if has_cards or not any(extended.features[name].reads_cards for name in own)
    }


def stand_ins(features: Mapping[str, Feature], reader: str) -> dict[str, Feature]:
    """For each aspect that no feature compares, its sentences as the feature `reader` encodes them."""
    settings = {one.name: getattr(features[reader], one.name) for one in fields(EncoderFeature)}
    covered = {feature.aspect for feature in features.values()}
    made = [
        NarrativeComponent(**settings, component=one, centred=False) for one in ("theme", "plot", "outcome")
    ]
    return {f"{one.component} sentences": one for one in made if one.aspect not in covered}


def focus(checkpoint: Checkpoint, aspect: str) -> Checkpoint:
    """The checkpoint that decides on this aspect alone."""
    if aspect not in ASPECTS:
        raise unknown_choice("aspect", aspect, ASPECTS)
    extended, rankers = with_aspects(checkpoint)
    if checkpoint.features and aspect not in rankers:
        raise NarSimError(f"This checkpoint has no feature that can compare the {aspect} alone.")
    own = rankers.get(aspect, {})
    if own and not any(extended.features[name].insight for name in own):
        log.warning(
            "This checkpoint finds the %s by word lists, which is rough. experiment=cards reads it.", aspect
        )
    ranker = {name: Term(checkpoint.ranker.get(name, Term(1, 0)).scale, 0) for name in extended.features}
    ranker |= {name: replace(term, weight=0) for others in rankers.values() for name, term in others.items()}
    return replace(
        extended, ranker=ranker | own, aspect=aspect, tiebreak=replace(checkpoint.tiebreak, enabled=False)
    )


def story_reader(checkpoint: Checkpoint) -> str:
    """The name of the weightiest feature that encodes whole stories, or nothing."""
    weights = {
        name: checkpoint.ranker[name].weight
        for name, feature in checkpoint.features.items()
        if isinstance(feature, EncoderFeature) and not feature.reads_cards
    }
    return max(weights, key=weights.__getitem__, default="")

import math

import numpy as np
import pytest

from narsim.data.triple import Triple
from narsim.encoders.bi import EncodedText
from narsim.encoders.settings import ModelSpec
from narsim.errors import NarSimError
from narsim.features.alignment import Alignment
from narsim.features.base import pairs_of
from narsim.features.component import NarrativeComponent
from narsim.features.length import Length
from narsim.features.registry import make_feature
from narsim.features.story import StoryVector
from tests.support import MINILM

ENCODER = ModelSpec(MINILM)


def margin(feature, triple, encoders):
    return feature.margins([triple], feature.extract(pairs_of([triple]), encoders), {})[0]


def test_a_centred_cosine_worked_by_hand():
    extracted = {"x": np.array([[2.0, 0]]), "y": np.array([[0, 3.0]]), "z": np.array([[-1.0, 0]])}
    triples, feature = [Triple("x", "y", "z")], StoryVector(ENCODER)
    state = feature.fit(pairs_of(triples), extracted)
    assert state["mean"] == pytest.approx([0, 1 / 3])
    assert feature.margins(triples, extracted, state)[0] == pytest.approx(-1 / math.sqrt(10) + 0.8)


def test_length_is_bounded(encoders):
    assert margin(Length(), Triple("x", "w " * 200, "w " * 100), encoders) == pytest.approx(math.log(2))
    assert margin(Length(), Triple("x", "w " * 9000, "w"), encoders) == pytest.approx(math.log(5))


@pytest.mark.parametrize("pooled", [True, False])
def test_the_outcome_reads_the_ending(pooled, encoders):
    feature = NarrativeComponent(ENCODER, component="outcome", pooled=pooled, centred=False)
    triple = Triple(
        "A sailor buys a boat. It is blue. He dies in a fire.",
        "A baker opens a shop. It is small. She dies in the flames.",
        "A sailor buys a boat. It is blue. He wins a prize.",
    )
    assert margin(feature, triple, encoders) > 0
    assert margin(StoryVector(ENCODER, centred=False), triple, encoders) < 0
    assert feature.evidence(triple.b) == ["He wins a prize."]


def test_a_wrong_kind_or_setting_gets_the_nearest_name():
    with pytest.raises(NarSimError, match="Did you mean length"):
        make_feature("lenght", {}, "features.x")
    with pytest.raises(NarSimError, match=r"Did you mean features\.x\.longest"):
        make_feature("length", {"longst": 3}, "features.x")


def test_alignment_worked_by_hand():
    def text(tokens, states):
        return EncodedText(None, None, None, np.array(tokens), np.array(states, dtype=np.int8))

    extracted = {"x": text([0, 7], [[9, 0], [0, 9]]), "y": text([0], [[4, 3]])}
    state = {"mean": np.zeros(2), "rarity": np.array([1.0, 3.0])}
    (found,) = Alignment(ENCODER).similarities([("x", "y")], extracted, state)
    assert found == pytest.approx(((0.8 + 3 * 0.6) / 4 + 0.8) / 2)
    rarity = Alignment(ENCODER).fit([("x", "y")], extracted)["rarity"]
    assert rarity[[0, 7, -1]] == pytest.approx(np.log([4 / 3, 2, 4]), abs=1e-3)

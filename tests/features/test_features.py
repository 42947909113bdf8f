import math
from dataclasses import dataclass

import numpy as np
import pytest

from narsim.data.triple import Triple
from narsim.encoders.bi import EncodedText
from narsim.encoders.settings import ModelSpec
from narsim.errors import NarSimError
from narsim.features.alignment import Alignment, _leads, _Tokens
from narsim.features.base import Feature, pairs_of
from narsim.features.component import NarrativeComponent
from narsim.features.length import Length
from narsim.features.registry import make_feature
from narsim.features.story import StoryVector
from tests.support import E5, MINILM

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


def test_the_terms_that_matches_earn_worked_by_hand():
    anchor = _Tokens(np.array([1, 2]), np.eye(2), np.array([0.25, 0.75]))
    a = _Tokens(np.array([3]), np.array([[1.0, 0]]), np.ones(1))
    b = _Tokens(np.array([4]), np.array([[0.6, 0.8]]), np.ones(1))
    terms = list(_leads(anchor, a, b))  # the candidates' tokens match at 1 and .8, so .9 on average
    assert [term[:3] for term in terms] == [("a", 1, 3), ("a", 1, 3), ("b", 2, 4)]
    assert [term[3] for term in terms] == pytest.approx([0.25 * 0.4 / 2, 0.1 / 2, -0.75 * 0.8 / 2])


@pytest.mark.parametrize("encoder", [ENCODER, ModelSpec(E5, prefix="query: ")])
def test_matched_words_are_the_users_own(encoder, encoders):
    triple = Triple(
        "In 1920, Mr. Vale (Tom Hart) of Paris 🙂 smuggles harpsichords. Wolves eat him.",
        "A SMUGGLER IS DEVOURED BY WOLVES.",
        "In London, Ann Lee tunes harpsichords.",
    )
    feature, pairs = Alignment(encoder), pairs_of([triple])
    state = feature.fit(pairs, feature.extract(pairs, encoders))
    ((_, matches),) = feature.word_matches([triple], state, encoders)
    shares = {(one.side, one.anchor, one.candidate): one.share for one in matches}
    assert shares["a", "Wolves", "WOLVES"] > 0 > shares["b", "harpsichords", "harpsichords"]
    assert shares["a", "smuggles", "SMUGGLER"] > 0
    assert all(one.anchor in triple.anchor and one.candidate in getattr(triple, one.side) for one in matches)
    assert {"Vale", "Paris", "Tom", "1920"}.isdisjoint(one.anchor for one in matches)


def test_a_feature_without_a_meaning_gets_its_docstring_or_its_kind():
    @dataclass(frozen=True)
    class Bare(Feature):
        def extract(self, pairs, encoders): ...

    @dataclass(frozen=True)
    class Told(Bare):
        """Counts
        questions.

        And more.
        """

    assert Told().meaning == "Counts questions."
    Bare.kind = "bare"
    try:
        assert Bare().meaning == "The score that a feature of the kind “bare” gives a story."
    finally:
        del Bare.kind  # which would stay registered

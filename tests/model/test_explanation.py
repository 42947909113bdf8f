import tracemalloc
from dataclasses import dataclass

import numpy as np
import pytest

from narsim.data.triple import Triple
from narsim.features.length import Length
from narsim.features.vector import unit
from narsim.model.checkpoint import Checkpoint
from narsim.model.explanation import explain, links
from narsim.predictor import NarSim


def test_long_stories_are_linked_without_a_matrix_of_all_pairs():
    anchor, candidate = (unit(rows) for rows in np.random.default_rng(0).normal(size=(2, 6000, 16)))
    planted = {(5999, 3): 0.0, (256, 5000): 0.01, (0, 255): 0.02}
    for (i, j), noise in planted.items():
        candidate[j] = unit(anchor[i] + noise)
    tracemalloc.start()
    found = links(anchor, candidate)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert [(link.anchor, link.candidate) for link in found] == list(planted)
    assert found[0].cosine == pytest.approx(1)
    assert peak < 30e6  # all pairs take 288 MB


@pytest.mark.parametrize("copies", [1, 2])
def test_words_and_leads_are_parts_of_the_contributions(copies, small, example):
    model, triple = NarSim.load([small] * copies), example[0]
    shares, (why, swapped) = (
        model.predict([triple])[0].contributions,
        model.explain([triple, triple.swapped()]),
    )
    assert why.words["alignment"].total == pytest.approx(shares["alignment"])
    assert sum(why.leads["sentences"]) == pytest.approx(shares["sentences"])
    assert len(why.leads["sentences"]) == len(why.anchor.sentences)
    ours, theirs = (one.words["alignment"].matches for one in (why, swapped))
    assert [one.share for one in ours] == pytest.approx([-one.share for one in theirs])
    assert len({(one.side, one.anchor, one.candidate) for one in ours}) == 10


def test_evidence_may_take_the_encoders_or_the_story_alone(encoders):
    @dataclass(frozen=True)
    class Opening(Length):
        def evidence(self, story):
            return ["It starts."]

    @dataclass(frozen=True)
    class Close(Length):
        def evidence(self, story, given):
            return ["It ends."] * (given is encoders)

    checkpoint = Checkpoint({"opening": Opening(), "close": Close()})
    (why,) = explain([Triple("It starts. It ends.", "No.", "No.")], checkpoint, encoders)
    assert why.anchor.components == {"opening": [0], "close": [1]}

from dataclasses import replace

import numpy as np
import pytest

from narsim import train
from narsim.model.aspects import focus
from narsim.model.catalogue import open_checkpoint
from narsim.model.ensemble import average
from narsim.model.ranker import Term
from narsim.model.scale import Scale, is_weak
from narsim.training.unrelated import unrelated_pairs
from tests.support import MINILM


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    """It has no feature for any aspect."""
    settings = {"encoder": {"name": MINILM}, "trainer": "quick", "logger": "none"}
    return train("example", tmp_path_factory.mktemp("plain"), experiment="fast-1.0", **settings)


def test_a_percentile_counts_lower_pairs_and_half_of_the_ties():
    ranker = {"x": Term(1, 2), "y": Term(2, 2), "idle": Term(1, 0), "unmeasured": Term(1, 5)}
    unrelated = {name: np.float32(row) for name, row in {"x": [0, 0.1, 0.2, 0.3], "y": [1, 0, 0, 0]}.items()}
    scale = Scale.of(ranker, unrelated | {"idle": np.ones(4)})  # scores 1, 0.2, 0.4 and 0.6
    found = scale.percentiles({"x": np.array([0, 0.2, 0.25, 1]), "y": np.zeros(4)})
    assert found.tolist() == [0, 37.5, 50, 100]
    assert Scale.of({"unmeasured": Term(1, 5)}, unrelated) is None


def test_unrelated_stories_share_no_triple_and_few_give_no_scale(example):
    pairs = unrelated_pairs(example)
    assert len({frozenset(pair) for pair in pairs}) == len(pairs) > 500
    assert not any(set(pair) <= set(triple.stories) for pair in pairs for triple in example)
    assert unrelated_pairs(example[:4]) == []


def test_the_saved_scale_spreads_unrelated_pairs_evenly_on_every_aspect(plain, example):
    pairs = [(one.anchor, other.a) for one in example for other in example[::4] if one is not other]
    for checkpoint in [
        plain.checkpoint,
        focus(plain.checkpoint, "theme"),
        focus(plain.checkpoint, "outcome"),
    ]:
        similarities = {
            name: feature.similarities(pairs, feature.extract(pairs, plain.encoders), checkpoint.states[name])
            for name, feature in checkpoint.weighted.items()
        }
        quartiles = np.percentile(checkpoint.scale.percentiles(similarities), [25, 50, 75])
        assert quartiles == pytest.approx([25, 50, 75], abs=10)


def test_only_checkpoints_measured_on_the_same_stories_share_a_scale(plain):
    one, old = plain.checkpoint, open_checkpoint("fast-1.0")
    assert average([one, one]).scale.scores == pytest.approx(one.scale.scores)
    assert focus(average([one, one]), "theme").scale
    assert old.scale is None
    assert average([one, old]).scale is None
    assert average([one, replace(one, training={"digest": "other"})]).scale is None


def test_the_bar_for_a_good_match_rises_with_the_corpus():
    assert [is_weak(99.6, among) for among in (1, 1000, 2000, 5000)] == [False, False, False, True]
    assert [is_weak(98.9), is_weak(99.92, 10**6), is_weak(None)] == [True, False, None]

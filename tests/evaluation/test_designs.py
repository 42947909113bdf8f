import numpy as np
import pytest

from narsim.data.labelled import LabelledSet
from narsim.data.triple import Triple
from narsim.evaluation.designs import compare_scores


def all_a(count):
    return LabelledSet("all A", [Triple("x", "a", "b", label=True)] * count)


def test_the_paired_bootstrap_tells_a_gain_from_none():
    noise = np.random.default_rng(0).normal(size=(2, 200))
    gain, same = (compare_scores(noise, noise + shift, all_a(200), seed=0) for shift in (0.5, 0))
    assert gain.helps and not same.helps
    area = gain.differences["auc"]
    assert 0 < area.interval[0] < area.candidate - area.baseline < area.interval[1]
    assert same.differences["accuracy"].interval == (0, 0)


def test_the_interval_is_that_of_resampled_triples():
    """Half of 100 triples are gained, so the gain is binomial, from 40 to 60."""
    wrong, half = -np.ones((1, 100)), np.resize([1.0, -1.0], (1, 100))
    gained = compare_scores(wrong, half, all_a(100), seed=0).differences["accuracy"]
    assert gained.interval == pytest.approx((0.4, 0.6), abs=0.011)


def test_one_triple_can_be_compared():
    gained = compare_scores(-np.ones((1, 1)), np.ones((1, 1)), all_a(1), seed=0).differences["accuracy"]
    assert gained.interval == (1, 1)

import math

import numpy as np
import pytest

from narsim.evaluation.designs import compare, helps
from narsim.metrics import calibration_error, routed_shares, summarise, wilson


def test_metrics_worked_by_hand():
    metrics = summarise(np.array([2.0, -1.0, -0.5]), np.array([True, False, True]))
    assert metrics["accuracy"] == pytest.approx(2 / 3)
    assert metrics["auc"] == pytest.approx(8 / 9)
    assert metrics["log_loss"] == pytest.approx(sum(math.log1p(math.exp(x)) for x in (-2, -1, 0.5)) / 3)
    assert wilson(0.5, 100) == pytest.approx((0.4038, 0.5962), abs=1e-4)
    assert calibration_error(np.array([0.55, 0.55, 1.0]), np.array([1, 0, 0])) == pytest.approx(1.1 / 3)
    assert routed_shares(np.array([0.1, -0.5, 3, 3]))["0.65"] == 0.5


def test_the_paired_bootstrap_tells_a_gain_from_none():
    labels, noise = np.ones(200, dtype=bool), np.random.default_rng(0).normal(size=(1, 200))
    gain, same = compare(noise, noise + 0.5, labels, seed=0), compare(noise, noise, labels, seed=0)
    assert helps(gain)
    assert (
        0 < gain["auc"].interval[0] < gain["auc"].candidate - gain["auc"].baseline < gain["auc"].interval[1]
    )
    assert not helps(same)
    assert same["accuracy"].interval == (0, 0)

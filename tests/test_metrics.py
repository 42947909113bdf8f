import math

import numpy as np
import pytest
from scipy.stats import binomtest

from narsim.metrics import auc, calibration_error, holm, log_odds, mcnemar, routed_shares, summarise, wilson


def test_metrics_worked_by_hand():
    metrics = summarise(np.array([2.0, -1.0, -0.5]), np.array([True, False, True]))
    assert metrics["accuracy"] == pytest.approx(2 / 3)
    assert metrics["auc"] == pytest.approx(8 / 9)
    assert metrics["log_loss"] == pytest.approx(sum(math.log1p(math.exp(x)) for x in (-2, -1, 0.5)) / 3)
    assert wilson(0.5, 100) == pytest.approx((0.4038, 0.5962), abs=1e-4)
    assert calibration_error(log_odds([0.55, 0.45, 1.0]), np.array([1, 0, 0])) == pytest.approx(1.1 / 3)
    assert routed_shares(np.array([0.1, -0.5, 3, 3]))["0.65"] == 0.5


def test_a_tie_counts_half():
    metrics = summarise(np.array([0.0, 1.0, -1.0, 1.0]), np.ones(4, dtype=bool))
    assert (metrics["accuracy"], metrics["auc"]) == (2.5 / 4, 10.5 / 16)
    for half, fewer, more in zip(
        metrics["accuracy_interval"], wilson(2 / 4, 4), wilson(3 / 4, 4), strict=True
    ):
        assert fewer < half < more


@pytest.mark.parametrize("right, count", [(0, 1), (7, 7), (3, 10), (245, 400)])
def test_wilson_agrees_with_scipy_on_whole_counts(right, count):
    expected = binomtest(right, count).proportion_ci(method="wilson")
    assert wilson(right / count, count) == pytest.approx(list(expected), abs=1e-7)


def test_auc_takes_a_row_for_each_resample():
    scores = np.array([[2.0, -1.0, -0.5], [-1.0, 1.0, -1.0]])
    assert auc(scores, np.array([True, False, True])) == pytest.approx([8 / 9, 0])


@pytest.mark.parametrize(
    "wins, losses, p", [(9, 1, 22 / 1024), (1, 9, 22 / 1024), (5, 5, 1), (0, 6, 2 / 64), (0, 0, 1)]
)
def test_mcnemar_worked_by_hand(wins, losses, p):
    assert mcnemar(wins, losses) == pytest.approx(p)


def test_holm_worked_by_hand():
    assert holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])
    assert holm([0.7, 0.6]) == [1, 1]
    assert holm([]) == []

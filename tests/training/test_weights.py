"""What the ranker learns, on margins of known worth."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch

from narsim import CascadeSettings, JudgeSettings
from narsim.training.train import fit_design
from narsim.training.weights import FoldWeights
from tests.support import column, scored_rows

TRUTH = np.array([1 if row["label"] else -1 for row in scored_rows()])


@pytest.fixture
def with_judge(weak, monkeypatch):
    """Weights and cross-validated accuracy with a judge that has this chance of picking the first shown."""

    def fit(first_is_closer):
        random = np.random.default_rng(2)
        forward, swapped = (random.binomial(3, first_is_closer(side * TRUTH)) / 1.5 - 1 for side in (1, -1))
        votes = {"vote_forward": forward[:, None], "vote_swapped": -swapped[:, None]}
        monkeypatch.setattr("narsim.training.datamodule.vote_columns", lambda *_: votes)
        data = weak(judge=JudgeSettings(offline=True), cascade=CascadeSettings(enabled=True))
        checkpoint = fit_design(data).checkpoint()
        accuracies = {key: checkpoint.metrics[key]["accuracy"] for key in ("cv", "cv_with_votes")}
        return checkpoint.fusion.ranker, accuracies | {"forward": (np.sign(forward) == TRUTH).mean()}

    return fit


def test_a_good_judge_is_trusted(with_judge):
    ranker, accuracy = with_judge(lambda truth: 0.5 + 0.3 * truth)
    assert min(ranker["vote_forward"].weight, ranker["vote_swapped"].weight) > ranker["cosine"].weight
    assert accuracy["cv_with_votes"] > 0.9


def test_a_strong_judge_does_not_prune_the_features():
    names, settings = ["one", "two", "tiny", "judge", "grade"], SimpleNamespace(prune=0.1)
    weights = FoldWeights(names, dict.fromkeys(names[:3], 1), torch.ones(1, 5), settings)
    weights.weights.data = torch.tensor([[0.08, 0.04, 0.004, 1, 0.05]])
    assert [name for name, term in weights.ranker().items() if term.weight] == ["one", "two", "judge"]


def test_a_random_judge_is_ignored(with_judge):
    ranker, accuracy = with_judge(lambda truth: 0.5 + 0 * truth)
    assert max(ranker["vote_forward"].weight, ranker["vote_swapped"].weight) < ranker["cosine"].weight / 3
    assert accuracy["cv_with_votes"] > accuracy["cv"] - 0.03


def test_position_bias_cancels(with_judge):
    ranker, accuracy = with_judge(lambda truth: 0.8 + 0.18 * truth)
    for_always_first = ranker["vote_forward"].slope - ranker["vote_swapped"].slope
    assert abs(for_always_first) < 0.15 * ranker["vote_forward"].slope
    assert accuracy["cv_with_votes"] > accuracy["forward"] + 0.15


def test_a_seed_reproduces_the_weights_zero_included(weak):
    first, again, other = (
        fit_design(weak(seed=seed, ranker={"epochs": 3})).checkpoint().ranker for seed in (0, 0, 1)
    )
    assert first == again != other


def test_shared_scaling_starts_from_equal_weights(weak):
    data = weak(ranker={"epochs": 0, "scaling": "shared"}, features={"noise": column("noise", prior=1)})
    ranker = fit_design(data).checkpoint().ranker
    assert ranker["cosine"] == ranker["noise"]
    assert ranker["cosine"].weight == 0.5

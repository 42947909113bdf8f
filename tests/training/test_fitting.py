from dataclasses import replace

import numpy as np
import pytest
import torch

from narsim.cli import train
from narsim.cli.config import configure
from narsim.data.triple import Triple
from narsim.encoders.settings import ModelSpec
from narsim.features.story import StoryVector
from narsim.metrics import summarise_repeats
from narsim.model.checkpoint import Checkpoint
from narsim.predictor import NarSim
from narsim.training.datamodule import MarginData, Table, split, tabulate
from narsim.training.design import Design, TrainerSettings
from narsim.training.fitting import TrainingSet, fit_ranker
from narsim.training.loop import run_trainer
from narsim.training.module import FusionRanker
from tests.support import MINILM

FOLDS = TrainerSettings(folds=5, repeats=1)
TRIPLES = [Triple(f"anchor {i}", f"a {i}", f"b {i}", i % 2 == 0) for i in range(200)]
LABELS = np.array([triple.label for triple in TRIPLES])
TRUTH = np.where(LABELS, 1, -1)


def design(**changes):
    ranker = replace(configure("train", train.Settings, []).ranker, **changes)
    return Design({}, {"cosine": 1.0, "noise": 0.0}, ranker, FOLDS)


def table(labels=LABELS):
    """One weak feature and one useless one."""
    random, (fitted, repeats) = np.random.default_rng(1), split(TRIPLES, FOLDS, seed=0)
    empty = Table([], np.zeros((200, 6, 0)), fitted, labels, {}, repeats)
    return empty.with_columns(
        {"cosine": 0.4 * TRUTH + random.normal(size=200), "noise": random.normal(size=200)}
    )


def with_judge(first_is_closer):
    """Weights and cross-validated accuracy with a judge that has this chance of picking the first shown."""
    random = np.random.default_rng(2)
    forward, swapped = (random.binomial(3, first_is_closer(side * TRUTH)) / 1.5 - 1 for side in (1, -1))
    ranker, scores = fit_ranker(table().with_columns({"forward": forward, "swapped": -swapped}), design())
    return ranker, summarise_repeats(scores, LABELS)["accuracy"], (np.sign(forward) == TRUTH).mean()


def test_a_good_judge_is_trusted():
    ranker, accuracy, _ = with_judge(lambda truth: 0.5 + 0.3 * truth)
    assert min(ranker["forward"].weight, ranker["swapped"].weight) > ranker["cosine"].weight
    assert accuracy > 0.9


def test_a_random_judge_is_ignored():
    ranker, accuracy, _ = with_judge(lambda truth: 0.5 + 0 * truth)
    assert max(ranker["forward"].weight, ranker["swapped"].weight) < ranker["cosine"].weight / 3
    assert accuracy > summarise_repeats(fit_ranker(table(), design())[1], LABELS)["accuracy"] - 0.03


def test_position_bias_cancels():
    ranker, accuracy, forward_alone = with_judge(lambda truth: 0.8 + 0.18 * truth)
    for_always_first = ranker["forward"].slope - ranker["swapped"].slope
    assert abs(for_always_first) < 0.15 * ranker["forward"].slope
    assert accuracy > forward_alone + 0.15


def test_a_seed_reproduces_the_weights_zero_included():
    first, again, other = (fit_ranker(table(), replace(design(epochs=3), seed=seed))[0] for seed in (0, 0, 1))
    assert first == again != other


def test_shared_scaling_starts_from_equal_weights():
    equal = replace(design(epochs=0, scaling="shared"), priors={"cosine": 1, "noise": 1})
    ranker, _ = fit_ranker(table(), equal)
    assert ranker["cosine"] == ranker["noise"]
    assert ranker["cosine"].weight == 0.5


def test_a_fold_never_sees_its_own_labels():
    held = ~table().fitted[:, 1]
    honest, flipped = (
        fit_ranker(table(labels), design(epochs=3))[1][0] for labels in (LABELS, LABELS ^ held)
    )
    assert (honest[held] == flipped[held]).all()
    assert (honest[~held] != flipped[~held]).all()


def test_a_fold_fits_means_and_scales_without_its_own_stories():
    random, triples = np.random.default_rng(3), TRIPLES[:10]
    material = {story: random.normal(size=(1, 4)) for triple in triples for story in triple.stories}
    tables = [
        tabulate(triples, {"story": StoryVector(ModelSpec(MINILM))}, {"story": views}, FOLDS, seed=0)
        for views in (material, material | {"anchor 0": np.ones((1, 4))})
    ]
    blind = ~tables[0].fitted[0]
    assert (tables[0].margins[1:, blind] == tables[1].margins[1:, blind]).all()
    assert ((tables[0].scales(False) == tables[1].scales(False))[:, 0] == blind).all()


def test_copies_of_a_triple_share_a_fold():
    fitted, _ = split(TRIPLES + [triple.swapped() for triple in TRIPLES], TrainerSettings(4, 2), seed=0)
    assert (fitted[:200] == fitted[200:]).all()
    assert ((~fitted).sum(axis=1) == 2).all()


def test_the_module_and_the_exported_predictor_agree(example, encoders):
    chosen = configure(
        "train", train.Settings, [f"encoder.name={MINILM}", "ranker.nonnegative=false"]
    ).design()
    data = TrainingSet(example, encoders).table(chosen)
    module = FusionRanker(data, chosen.priors, chosen.ranker)
    run_trainer(module, MarginData(data, 8, seed=0), epochs=3)
    verdicts = NarSim(Checkpoint(chosen.features, data.states, module.export()), encoders).predict(example)
    expected = module(torch.from_numpy(data.margins))[:, 0].sigmoid().tolist()
    assert [verdict.probability for verdict in verdicts] == pytest.approx(expected, abs=1e-9)
    assert np.std(expected) > 0.01

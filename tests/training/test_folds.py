import numpy as np

from narsim.data.triple import Triple
from narsim.encoders.settings import ModelSpec
from narsim.features.story import StoryVector
from narsim.training.design import Folds
from narsim.training.folds import FoldMargins, assign_folds, fit_feature
from narsim.training.train import fit_design
from tests.support import MINILM, scored_rows

TRIPLES = [Triple(f"anchor {i}", f"a {i}", f"b {i}", i % 2 == 0) for i in range(200)]


def test_a_fold_never_sees_its_own_labels(weak):
    data = weak(ranker={"epochs": 3})
    honest = fit_design(data).held_out[0]
    held = ~data.margins.seen[:, 1]
    rows = [
        row | {"label": row["label"] ^ flip} for row, flip in zip(scored_rows(), held.tolist(), strict=True)
    ]
    flipped = fit_design(weak(rows, ranker={"epochs": 3})).held_out[0]
    assert (honest[held] == flipped[held]).all()
    assert (honest[~held] != flipped[~held]).all()


def test_a_fold_fits_means_and_scales_without_its_own_stories():
    random, triples = np.random.default_rng(3), TRIPLES[:10]
    seen = assign_folds(triples, Folds(5, 1, 0))
    views = {story: random.normal(size=(1, 4)) for triple in triples for story in triple.stories}
    one, other = (
        fit_feature(StoryVector(ModelSpec(MINILM)), triples, seen, [], extracted).margins
        for extracted in (views, views | {"anchor 0": np.ones((1, 4))})
    )
    blind = ~seen[0]
    assert (one[1:, blind] == other[1:, blind]).all()
    scales = [
        FoldMargins({"story": margins}, seen, None).scales(["story"], False) for margins in (one, other)
    ]
    assert ((scales[0] == scales[1])[:, 0] == blind).all()


def test_copies_of_a_triple_share_a_fold():
    seen = assign_folds(TRIPLES + [triple.swapped() for triple in TRIPLES], Folds(4, 2, 0))
    assert (seen[:200] == seen[200:]).all()
    assert ((~seen).sum(axis=1) == 2).all()


def test_the_seed_of_the_batches_leaves_the_folds_alone(weak):
    def seen(**settings):
        (data := weak(**settings)).setup()
        return data.margins.seen

    assert (seen() == seen(seed=1)).all()
    assert (seen() != seen(trainer={"fold_seed": 1})).any()

from dataclasses import replace

import pytest

from narsim import NarSim, NarSimError
from narsim.model.scale import share_in_words
from tests.support import SOUP


@pytest.fixture(scope="module")
def model(small):
    """The cross-encoder, which minds the order, has a weight."""
    loaded = NarSim.load(small)
    ranker = loaded.checkpoint.ranker
    ranker = ranker | {"cross_encoder": replace(ranker["cross_encoder"], weight=0.1)}
    return NarSim(replace(loaded.checkpoint, ranker=ranker), loaded.encoders)


def test_the_order_of_the_stories_does_not_matter(model, example):
    a, b = example[0].anchor, example[0].a
    one, other = model.similarity(a, b), model.similarity(b, a)
    assert replace(one, reason="") == replace(other, reason="")
    hits = [model.search([story], query)[0].score for query, story in ((a, b), (b, a))]
    assert hits[0] != hits[1] and one.score == pytest.approx(sum(hits) / 2)
    assert "length" not in one.contributions


def test_a_part_of_a_story_is_close_and_a_recipe_is_not(model, example):
    story = example[0].anchor
    close, far = model.similarity(story, story.partition(". ")[2]), model.similarity(story, SOUP)
    assert close.percentile > 99 > far.percentile and far.weak and not close.weak
    assert "no close match" in far.reason and "no close match" not in close.reason


@pytest.mark.parametrize("aspect", ["theme", "course", "outcome"])
def test_an_aspect_scores_as_the_model_narrowed_to_it(model, small, example, aspect):
    pair = example[0].anchor, example[0].a
    whole, narrow = model.similarity(*pair), NarSim.load(small, aspect=aspect).similarity(*pair)
    assert (whole.aspects[aspect], whole.aspect_percentiles[aspect]) == (narrow.score, narrow.percentile)
    assert narrow.aspects == whole.aspects and narrow.reason.startswith(f"In {aspect}")


def test_a_checkpoint_without_a_scale_claims_none(model, example):
    pair = example[0].anchor, example[0].a
    likeness = NarSim(replace(model.checkpoint, unrelated={}), model.encoders).similarity(*pair)
    assert likeness.score == model.similarity(*pair).score
    assert {likeness.percentile, likeness.weak, *likeness.aspect_percentiles.values()} == {None}
    assert likeness.reason and "unrelated" not in likeness.reason


def test_an_empty_story_is_refused(model):
    with pytest.raises(NarSimError, match="story B is empty"):
        model.similarity(SOUP, " ")


def test_a_share_is_never_overstated():
    assert [*map(share_in_words, [0, 98.99, 99, 99.3, 99.58, 100])] == [
        "0%",
        "98%",
        "99%",
        "99.3%",
        "99.5%",
        "99.9%",
    ]

import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from narsim import NarSim, NarSimError
from narsim.model.ranker import Term


@pytest.fixture(scope="module")
def model(small):
    return NarSim.load(small)


@pytest.mark.parametrize("name", [None, "duluth", "fast"])
def test_shipped_checkpoints_see_a_retelling(name):
    anchor = "A fisherman's son drowns. The father blames himself and dies of grief."
    retold = "A miner's daughter is killed. Her mother, full of guilt, pines away and dies."
    other = "A clever student wins a baking contest and happily opens a shop."
    model = NarSim.load(name)
    verdict, swapped = model.compare(anchor, retold, other), model.compare(anchor, other, retold)
    assert (verdict.text_a_is_closer, swapped.text_a_is_closer) == (True, False)
    assert verdict.probability == pytest.approx(1 / (1 + math.exp(-sum(verdict.contributions.values()))))
    assert swapped.score == -verdict.score


def test_the_default_keeps_the_papers_features_and_is_trained_on_official_data():
    checkpoint = NarSim.load().checkpoint
    assert {"theme", "plot", "emotion", "outcome", "cross_encoder"} <= checkpoint.ranker.keys()
    assert (checkpoint.training["data"], checkpoint.training["example"]) == (["sample", "dev"], False)


stories = st.lists(st.sampled_from(["Ann", "dies.", "wins", "a war", "!", "\x07"]), max_size=8).map(
    lambda words: " ".join(["so", *words])
)


@settings(max_examples=25)
@given(stories, stories, stories)
def test_swapping_flips_the_answer_exactly(model, anchor, a, b):
    forward, swapped = model.predict([(anchor, a, b), (anchor, b, a)])
    assert swapped.score == -forward.score
    assert forward.text_a_is_closer != swapped.text_a_is_closer or a.split() == b.split() or "\x07" in a + b


def test_an_answer_does_not_depend_on_the_other_rows(model, small, example, tmp_path):
    alone = NarSim.load(small, cache_dir=tmp_path).predict(example[5:6])[0]
    assert alone.score == pytest.approx(model.predict(example)[5].score, abs=0.02)


@pytest.mark.parametrize(
    "story", ["Alone", "no stops " * 400, "ALL IN CAPITALS. SHE DIES.", "...", "1984", "🙂"]
)
def test_odd_stories_give_finite_scores(model, story):
    for verdict in model.predict([(story, story, "A king dies."), ("A king dies.", story, story)]):
        assert 0 < verdict.probability < 1
    assert np.linalg.norm(model.embed([story])) == pytest.approx(1)


def test_the_ending_of_20000_words_counts(model):
    body, endings = (
        "The caravan moves slowly over the sand towards a city. " * 2000,
        ["He dies.", "She wins."],
    )
    verdict = model.compare("A soldier fights. He dies.", *(body + ending for ending in endings))
    assert verdict.text_a_is_closer
    assert verdict.contributions["outcome"] > 0


def test_typography_changes_nothing(model):
    plain, fancy = (
        'Zoé\'s father says "go away". She dies.',
        "Zoe\u0301’s father says “go\xa0away”.\r\nShe dies.",
    )
    assert model.compare("A girl leaves.", plain, fancy).score == 0


def test_embeddings_carry_the_rankers_vector_features(model, example):
    anchor, a, b = model.embed(example[0].stories)
    verdict, ranker = model.predict(example[:1])[0], model.checkpoint.ranker
    names = [name for name in ranker if name not in ("length", "cross_encoder", "alignment")]
    expected = sum(verdict.contributions[name] for name in names) / sum(ranker[name].slope for name in names)
    assert anchor @ (a - b) == pytest.approx(expected, abs=1e-5)


def test_a_feature_without_weight_is_not_computed(small, tmp_path):
    model = NarSim.load(small, cache_dir=tmp_path)
    ranker = {name: Term(1.0, float(name == "length")) for name in model.checkpoint.ranker}
    NarSim(replace(model.checkpoint, ranker=ranker), model.encoders).compare("a", "b", "c")
    assert model.encoders.cache.count() == 0


def test_explanations_point_at_sentences(model):
    anchor = "Mr. Vale keeps bees. It is summer. He dies in a fire."
    (why,) = model.explain([(anchor, "She dies in the flames. Nobody comes.", "A dog barks.")])
    assert why.anchor.sentences[0] == "Mr. Vale keeps bees."
    assert why.anchor.components["outcome"] == [2]
    assert (why.a.links[0].anchor, why.a.links[0].candidate) == (2, 0)


def test_bad_input_is_named(model):
    with pytest.raises(NarSimError, match=r"Triple 2: story B .*empty"):
        model.predict([("a", "b", "c"), ("a", "b", " ")])
    with pytest.raises(NarSimError, match="list of stories"):
        model.embed("one story")
    assert model.predict([]) == []


def test_a_file_stands_for_its_triples(model, few, example):
    assert model.predict(few) == model.predict(str(few)) == model.predict(example[:4])


def test_another_language_gets_a_warning(model, caplog):
    model.compare("A king dies.", "A queen dies.", "It rains.")
    assert "English" not in caplog.text
    model.compare("A king dies.", "Король умирает, и его сын уходит из дома навсегда.", "It rains.")  # noqa: RUF001
    assert "not English" in caplog.text


def test_the_default_tells_motifs_and_endings_with_no_llm():
    start = "A widow's son is accused of murder. She hires a lawyer, and the trial begins. "
    saved, lost = (
        start + end for end in ("He is cleared, and they celebrate.", "He is hanged, and she dies.")
    )
    model = NarSim.load()
    cards = model.describe([saved, lost])
    assert cards[0].ending in ("happy", "justice") and cards[1].ending == "tragic"
    assert all("trial" in card.motifs for card in cards)
    anchor = "A crew sails for the pole. The ship is crushed, and all of them freeze to death."
    assert not NarSim.load(aspect="outcome").compare(anchor, saved, lost).text_a_is_closer
    (why,) = model.explain([(anchor, saved, lost)])
    assert why.b.components["ending_head"] == [2]

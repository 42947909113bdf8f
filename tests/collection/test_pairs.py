from itertools import combinations, product

import pytest

from narsim import NarSim, NarSimError, to_frame
from tests.support import CARDS, SOUP, without_cross_encoder


@pytest.fixture(scope="module")
def model(small):
    return without_cross_encoder(NarSim.load(small))


@pytest.fixture(scope="module")
def stories(example):
    return [story for triple in example[:2] for story in triple.stories]


def titled(stories):
    return [{"title": i, "text": story, "year": 1990 + i} for i, story in enumerate(stories)]


def test_pairs_are_the_best_by_similarity_with_the_percentile_of_search(model, stories):
    likeness = {(i, j): model.similarity(stories[i], stories[j]) for i, j in combinations(range(6), 2)}
    pairs = model.pairs(titled(stories), k=4)
    assert [(pair.a, pair.b) for pair in pairs] == sorted(likeness, key=lambda x: -likeness[x].score)[:4]
    for pair in pairs:
        [hit] = [hit for hit in model.search(titled(stories), like=pair.a) if hit.id == pair.b]
        same = likeness[pair.a, pair.b]
        assert (hit.score, same.score) == pytest.approx((pair.score, pair.score))
        assert hit.percentile == same.percentile == pair.percentile
    frame = to_frame(pairs)
    assert (frame["b_year"] == frame["b"] + 1990).all() and frame["rank"].tolist() == [1, 2, 3, 4]


def test_two_collections_are_shortlisted_by_their_true_cosines(model, stories):
    vectors = model.embed(stories)
    nearest = sorted(product(range(2), range(4)), key=lambda x: -vectors[x[0]] @ vectors[2 + x[1]])
    pairs = model.pairs(titled(stories[:2]), titled(stories[2:]), k=3, shortlist=3)
    assert {(pair.a, pair.b) for pair in pairs} == set(nearest[:3])


def test_copies_make_one_pair_or_none(model, stories):
    def found(*corpora, **options):
        return [(x.a, x.b, x.a_copies, x.b_copies) for x in model.pairs(*map(titled, corpora), **options)]

    corpus = [stories[0], stories[1], stories[0], stories[0]]
    assert found(corpus) == [(0, 2, [3], [3]), (0, 1, [2, 3], [])]
    assert found(corpus, copies=False) == [(0, 1, [2, 3], [])]
    assert found(corpus, stories[:1], k=1) == [(0, 0, [2, 3], [])]
    assert found(corpus, stories[:1], k=1, shortlist=1, copies=False) == [(1, 0, [], [])]


def test_an_aspect_ranks_by_that_aspect(model, small, stories):
    outcomes = sorted((pair.aspects["outcome"] for pair in model.pairs(stories)), reverse=True)
    pairs = NarSim.load(small, aspect="outcome").pairs(stories, k=3)
    assert [pair.score for pair in pairs] == pytest.approx(outcomes[:3])


def test_poor_pairs_and_no_pairs_are_said(model, stories, caplog):
    assert model.pairs([stories[0], SOUP])[0].weak
    assert "Nothing matches well" in caplog.text
    assert model.pairs(stories[:1]) == []
    assert "There is no pair" in caplog.text
    with pytest.raises(NarSimError, match="k must be at least 1"):
        model.pairs(stories, k=0)


def test_cards_give_the_reason_and_the_filter(carded):
    assert len(carded.pairs(list(CARDS))) == 3
    [pair] = carded.pairs(list(CARDS), ending="tragic")
    assert (pair.a, pair.b, pair.motifs) == ("Story 1", "Story 3", ["murder", "inheritance"])
    assert pair.reason == "They share the motifs murder and inheritance. Both end badly."
    assert pair.percentile is pair.weak is None

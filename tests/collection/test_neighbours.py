import tracemalloc
from itertools import combinations, product

import numpy as np
import pytest

from narsim.collection import neighbours as module
from narsim.collection.neighbours import closest_pairs, neighbours


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(module, "CELLS", 49)


def drawn(count, seed=0):
    return np.random.default_rng(seed).normal(size=(count, 5)).astype("f4")


@pytest.mark.parametrize("total", [0, 1, 2, 7, 30])
@pytest.mark.parametrize("count", [1, 12, 1000])
def test_blocks_find_what_comparing_everything_finds(total, count):
    one, other = drawn(total), drawn(11, seed=1)
    within = sorted(combinations(range(total), 2), key=lambda pair: -one[pair[0]] @ one[pair[1]])
    across = sorted(product(range(total), range(11)), key=lambda pair: -one[pair[0]] @ other[pair[1]])
    assert [*map(tuple, closest_pairs(one, count))] == within[:count]
    assert [*map(tuple, closest_pairs(one, count, other))] == across[:count]

    for i, (positions, products) in enumerate(zip(*neighbours(one, count), strict=True)):
        assert positions.tolist() == [j for j in np.argsort(-one @ one[i]) if j != i][:count]
        assert products == pytest.approx(one[positions] @ one[i], abs=1e-5)


def test_equal_vectors_give_the_earliest_pairs():
    assert closest_pairs(np.ones((20, 3), dtype="f4"), 2).tolist() == [[0, 1], [0, 2]]


def test_memory_is_far_below_that_of_all_products(monkeypatch):
    monkeypatch.setattr(module, "CELLS", 200 * 200)
    closest_pairs(vectors := drawn(4000), 1)
    tracemalloc.start()
    closest_pairs(vectors, 100), neighbours(vectors, 5)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * len(vectors) ** 2 / 20

import tracemalloc

import numpy as np
import pytest

from narsim.features.vector import unit
from narsim.model.explanation import links


def test_long_stories_are_linked_without_a_matrix_of_all_pairs():
    anchor, candidate = (unit(rows) for rows in np.random.default_rng(0).normal(size=(2, 6000, 16)))
    planted = {(5999, 3): 0.0, (256, 5000): 0.01, (0, 255): 0.02}
    for (i, j), noise in planted.items():
        candidate[j] = unit(anchor[i] + noise)
    tracemalloc.start()
    found = links(anchor, candidate)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert [(link.anchor, link.candidate) for link in found] == list(planted)
    assert found[0].cosine == pytest.approx(1)
    assert peak < 30e6  # all pairs take 288 MB

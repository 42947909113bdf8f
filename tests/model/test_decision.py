import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from narsim.data.triple import Triple
from narsim.model.decision import by_ranker, by_tiebreak
from narsim.model.explanation import Link, links
from narsim.model.ranker import Term

RANKER = {"x": Term(0.5, 1.0), "y": Term(2.0, 3.0), "unused": Term(1.0, 0.0)}
TRIPLE = Triple("anchor", "one", "two")


def test_a_verdict_worked_by_hand():
    verdict = by_ranker(TRIPLE, RANKER, {"x": 1.0, "y": -1.0})
    assert verdict.contributions == {"x": 2.0, "y": -1.5, "unused": 0.0}
    assert verdict.probability == pytest.approx(1 / (1 + math.exp(-0.5)))
    assert verdict.text_a_is_closer


@given(st.floats(-1e6, 1e6), st.floats(-1e6, 1e6))
def test_swapping_flips_the_verdict_even_at_a_tie(x, y):
    forward = by_ranker(TRIPLE, RANKER, {"x": x, "y": y})
    swapped = by_ranker(TRIPLE.swapped(), RANKER, {"x": -x, "y": -y})
    assert forward.text_a_is_closer != swapped.text_a_is_closer
    assert forward.probability + swapped.probability == pytest.approx(1)


def test_a_tiebreak_moves_the_probability_to_its_side():
    verdict = by_ranker(TRIPLE, RANKER, {"x": 0.01, "y": 0.0})
    overruled = by_tiebreak(verdict, -3.0)
    assert (overruled.text_a_is_closer, overruled.decided_by) == (False, "tiebreak")
    assert overruled.probability == pytest.approx(1 - verdict.probability)


def test_links_are_mutual_best_matches():
    anchor, candidate = np.array([[1, 0], [0.8, 0.6], [0, 1]]), np.array([[0, 0.9], [1, 0]])
    assert links(anchor, candidate) == [Link(0, 1, 1.0), Link(2, 0, 0.9)]

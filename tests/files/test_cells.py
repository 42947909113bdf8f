import numpy as np
import pytest

from narsim.errors import NarSimError
from narsim.files.columns import find_column
from narsim.files.rows import parse_number


@pytest.mark.parametrize(
    ("cell", "number"),
    [
        *((cell, 0.25) for cell in [0.25, np.float32(0.25), " .25", "0,25", "2,5E-1", "25 %"]),
        *((cell, -1234.5) for cell in ["-1,234.5", "-1.234,5", "\u22121\u202f234,5"]),
    ],
)
def test_numbers_as_people_save_them(cell, number):
    assert parse_number(cell) == number


@pytest.mark.parametrize(
    "cell", [None, " ", float("nan"), "inf", "n/a", True, "1,2,3", "1 2", "0.1,0.2", [1]]
)
def test_other_cells_are_no_numbers(cell):
    with pytest.raises(NarSimError, match=r"^the score .*(missing|not a number)"):
        parse_number(cell, "the score")


def test_a_column_is_found_however_it_is_spelled():
    assert find_column("score_a", {"Score A": 1, "score_b": 2}) == "Score A"
    assert find_column("score_a", ["Score A", "score_a"]) == "score_a"
    assert find_column("score_a", ["score"]) is None
    with pytest.raises(NarSimError, match="could each be score_a"):
        find_column("score_a", ["Score A", "score-a"])

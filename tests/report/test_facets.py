import pytest

from narsim.report.facets import facets


@pytest.mark.parametrize(
    ("cells", "kind", "first"),
    [
        (["Crime; Drama", "Drama", None], "choice", ["Crime", "Drama"]),
        ([["a", "b"], ["a"]], "choice", ["a", "b"]),
        ([1.0, 2.0, float("nan")], "choice", ["1"]),
        ([*range(1990, 2010), "unknown"], "number", ["1990"]),
        ([f"2001-01-{day} 00:00:00" for day in range(10, 30)], "date", ["2001-01-10"]),
        ([f"{n:03}" for n in range(20)], "text", ["000"]),
        ([f"Note; number {n}" for n in range(10)] + ["long " * 20], "text", ["Note; number 0"]),
    ],
)
def test_a_column_gets_the_filter_that_suits_it(cells, kind, first):
    (column,) = facets([{"mine": cell, "empty": " "} for cell in cells])
    assert (column["name"], column["kind"], column["cells"][0]) == ("mine", kind, first)

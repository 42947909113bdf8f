import pytest

from narsim import NarSim, NarSimError
from tests.support import NO_FEATURES, read_rows, scored_rows, write_rows

MINE = "features.mine={kind:column,a:cosine_a,b:cosine_b,prior:1}"


@pytest.fixture
def trained(narsim):
    narsim("train", f"data.train={write_rows('in.jsonl', scored_rows(40))}", *NO_FEATURES, MINE, "output=out")
    return NarSim.load("out")


def test_scores_that_come_with_the_triples_decide(narsim, trained):
    narsim("predict", "input=in.jsonl", "checkpoint=out", "details=why.jsonl")
    slope = trained.checkpoint.ranker["mine"].slope
    expected = [slope * row["cosine_a"] for row in scored_rows(40)]
    assert slope > 0
    assert [row["contributions"]["mine"] for row in read_rows("why.jsonl")] == pytest.approx(expected)


def test_the_same_stories_can_have_other_scores_as_a_spreadsheet_saves_them(trained, tmp_path):
    (tmp_path / "in.csv").write_text("anchor;a;b;Cosine A;Cosine B\nX.;Y.;Z.;0,9;0,1\nX.;Y.;Z.;0,1;0,9\n")
    first, second = trained.predict("in.csv")
    assert first.score == -second.score == pytest.approx(0.8 * trained.checkpoint.ranker["mine"].slope)


@pytest.mark.parametrize(("value", "cause"), [(None, "is missing"), ("high", "'high'"), ("inf", "'inf'")])
def test_a_bad_score_names_its_line(narsim, value, cause):
    rows = scored_rows(5)
    rows[2]["cosine_b"] = value
    error = narsim("train", f"data.train={write_rows('in.jsonl', rows)}", *NO_FEATURES, MINE, fails=True).err
    assert "in.jsonl, line 3: the score 'cosine_b'" in error and cause in error


def test_stories_alone_have_no_scores(trained):
    with pytest.raises(NarSimError, match="the column 'cosine_a' is missing"):
        trained.compare("X.", "Y.", "Z.")

import pytest

from narsim import NarSimError
from narsim.collection.names import heading, locate
from narsim.data.sources import read_stories
from narsim.data.triple import Story

STORIES = [
    Story("A prince delays.", 1, "/home/plots.csv, line 2", {"Title": "Hamlet"}),
    Story("A cub flees.", 2, "/home/plots.csv, line 3", {"Title": "Hamlet"}),
    Story("A man is watched.", 3, "/home/plots.csv, line 4", {"Title": "1"}),
    Story("A king divides.", "Lear", "/home/plots.csv, line 5"),
    Story("A wife plots.", None, "/home/plots.csv, line 6"),
]


@pytest.mark.parametrize(("name", "position"), [(1, 0), ("2", 1), (" lear", 3), ("line 6", 4)])
def test_an_id_comes_before_a_title_or_a_place(name, position):
    assert locate(STORIES, name) == (position, STORIES[position])


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("hamlet", "2 stories are called .* 'line 2' or 'line 3'"),
        ("Leer", "Did you mean 'Lear'"),
        ("None", "No story"),
    ],
)
def test_a_name_must_mean_one_story(name, message):
    with pytest.raises(NarSimError, match=message):
        locate(STORIES, name)


def test_a_heading_has_the_title_and_no_folder():
    assert [heading(STORIES[i]) for i in (0, 3, 4)] == ["Hamlet (1)", "Lear", "plots.csv, line 6"]


def test_the_id_is_the_id_else_the_title_else_the_name():
    rows = [{"name": "n"}, {"name": "n", "Title": "t"}, {"name": "n", "Title": "t", "ID": 4}]
    stories = list(read_stories([row | {"text": "A king falls."} for row in rows]))
    assert [story.id for story in stories] == ["n", "t", 4]
    assert [list(story.extra) for story in stories] == [[], ["name"], ["name", "Title"]]

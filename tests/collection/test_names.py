import pytest

from narsim.collection.names import locate
from narsim.data.triple import Story


@pytest.mark.parametrize("saved", ["Zoé\u00a0II", "Zoe\u0301 II", " ZOÉ\nII", "\uff3aoé  II"])
def test_a_title_is_found_as_it_is_typed(saved):
    stories = [Story("It rains.", id="Zoé I"), Story("A king dies.", id=saved)]
    assert locate(stories, "Zoé II") == (1, stories[1])

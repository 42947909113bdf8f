import csv
from pathlib import Path

import numpy as np
import pandas
import pytest

from narsim import CardSettings, NarSim, NarSimError, to_frame
from narsim.collection import atlas as atlases
from narsim.collection.groups import name_groups, traits_of
from narsim.collection.layout import lay_out
from narsim.model.aspects import focus
from tests.atlases import FILED, ROWS, card_model
from tests.support import write_rows


@pytest.fixture(scope="module")
def model(encoders):
    return card_model(encoders)


@pytest.fixture(scope="module")
def atlas(model):
    return model.atlas(pandas.DataFrame([*ROWS, ROWS[0] | {"title": "Copy"}]))


def test_groups_are_the_kinds_of_story_and_are_named_by_their_motifs(atlas):
    assert {(place.story.id.split()[0], place.group.name) for place in atlas.places[:-1]} == {
        ("Crime", "Inheritance, murder"),
        ("Love", "Class divide, courtship"),
        ("Sea", "Shipwreck stranded, survival"),
    }
    assert [group.size for group in atlas.groups] == [7, 6, 6]


@pytest.mark.parametrize("aspect", [None, "theme", "outcome"])
def test_neighbours_and_percentiles_are_those_of_a_search(atlas, model, aspect):
    checkpoint = focus(model.checkpoint, aspect) if aspect else model.checkpoint
    hits = NarSim(checkpoint, model.encoders, cards=CardSettings(file=FILED)).search(ROWS, like="Love 1")
    found = atlas.places[7].neighbours[aspect or "overall"]
    assert [one.score for one in found] == pytest.approx([hit.score for hit in hits], abs=1e-5)
    assert [(one.id, one.percentile) for one in found[:2]] == [(hit.id, hit.percentile) for hit in hits[:2]]


def test_an_overall_neighbour_says_how_close_each_aspect_is(atlas, model):
    nearest = atlas.places[7].neighbours["overall"][3]
    likeness = model.similarity(ROWS[7]["text"], ROWS[nearest.position]["text"])
    assert nearest.aspect_percentiles == likeness.aspect_percentiles


def test_a_copy_shares_its_place_and_is_no_neighbour(atlas):
    first, copy = atlas.places[0], atlas.places[-1]
    assert (copy.x, copy.y, copy.original) == (first.x, first.y, 0)
    assert "Copy" not in {one.id for place in atlas for found in place.neighbours.values() for one in found}


def test_an_aspect_draws_the_map(model):
    narrowed = NarSim(focus(model.checkpoint, "outcome"), model.encoders, cards=CardSettings(file=FILED))
    atlas = narrowed.atlas(FILED, groups=2, k=3)
    assert all(place.group.name.startswith(f"{place.card.ending.title()} ending") for place in atlas)
    assert {name: len(found) for name, found in atlas.places[0].neighbours.items()} == dict.fromkeys(
        ["outcome", "theme", "course"], 3
    )
    assert not [name for name in to_frame(atlas) if name.startswith("columns.")]  # they repeat the card


def test_the_command_writes_a_table_or_a_page_with_a_checkpoint_that_has_no_cards(narsim, small):
    command = ["atlas", f"corpus={write_rows('plots.jsonl', ROWS)}", f"checkpoint={small}", "k=2"]
    assert "title" in narsim(*command, "output=atlas.csv", "title=Unused").err
    with Path("atlas.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [(row["id"], row["year"]) for row in rows] == [(row["title"], str(row["year"])) for row in ROWS]
    assert "Crime" in rows[0]["neighbours.overall"]
    word = rows[0]["group"].split(",")[0].lower()
    assert any(word in row["text"] for row in rows if row["group"] == rows[0]["group"])
    narsim(*command, "aspect=course", "title=My <plots>")
    page = Path("atlas.html").read_text(encoding="utf-8")
    assert "<h1>My &lt;plots&gt;</h1>" in page and "alike in course of action alone" in page
    assert "name a .html file" in narsim(*command, "output=atlas.pdf", fails=True).err


@pytest.mark.parametrize(
    ("stories", "settings", "problem"),
    [
        (["A king falls."] * 2, {}, "at least two different stories"),
        (["A king falls.", "A queen rises."], {"groups": 3}, "too few for groups=3"),
        (["A king falls.", "A queen rises."], {"k": 0}, "k must be at least 1"),
        ([f"King {n} falls." for n in range(4)], {}, "has 4 stories, and an atlas holds at most 3"),
    ],
)
def test_what_cannot_be_mapped_is_refused_before_a_card_is_needed(
    model, monkeypatch, stories, settings, problem
):
    monkeypatch.setattr(atlases, "MOST_STORIES", 3)
    with pytest.raises(NarSimError, match=problem):
        model.atlas(stories, **settings)


@pytest.mark.parametrize("rows", [[0, 0], [0, 1], [0, 1, 2], [0, 1, 1, 2, 3]])
def test_a_few_vectors_or_equal_ones_still_get_places(rows):
    points, labels = lay_out(np.eye(4, dtype="f4")[rows], groups=2)
    assert ((points >= 0) & (points <= 1)).all() and len(np.unique(points, axis=0)) == len(set(rows))
    assert set(labels) == set(range(min(2, len(set(rows)))))


def test_a_name_has_what_sets_a_group_apart_and_is_never_repeated():
    traits = [{"love", "war", "feud"}] * 2 + [{"love", "war", "feud", "ghost"}, {"love", "war", "feud"}]
    traits += [{"love", "heist"}, {"love"}, set(), set()]
    groups = name_groups(np.array([0, 0, 1, 1, 2, 2, 3, 4]), traits)
    names = [one.name for one in groups.values()]
    assert names == ["Feud, war", "Feud, war, ghost", "Heist, love", "Group 4", "Group 5"]
    assert groups[2].traits == {"heist": 0.5, "love": 1}
    rare = name_groups(np.array([0] * 5 + [1]), [{"feud", "war"}, *[{"feud"}] * 4, {"love"}])
    assert rare[0].name == "Feud"
    twins = name_groups(np.array([0, 1, 2]), [{"feud", "war"}, {"feud", "war"}, {"love"}])
    assert twins[1].name == "Feud, war, group 2"


def test_without_a_card_the_words_are_no_names():
    assert traits_of("Hamlet kills their uncle in Denmark.", None, None) == {"kills", "uncle"}

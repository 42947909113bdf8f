"""The atlas, in headless Chromium."""

import re
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from narsim import Card, NarSim, write_atlas
from narsim.features.story import StoryVector
from narsim.model.scale import share_in_words
from narsim.model.wording import pair_in_words
from scripts import report_screenshot
from tests.atlases import FILED, ROWS, card_model

pytestmark = pytest.mark.skipif(not report_screenshot.CHROMIUM, reason="Chromium is not on the PATH")
MARKUP = '</script><img src=x onerror="document.title=1"><!-- &amp; {{ 7 * 7 }}'


@pytest.fixture(scope="module")
def atlas(encoders):
    return card_model(encoders).atlas([*ROWS, ROWS[0] | {"year": 2000}])


@pytest.fixture
def browse(visit, tmp_path):
    def open_atlas(atlas, address=""):
        write_atlas(atlas, tmp_path / "atlas.html")
        return visit(tmp_path / "atlas.html", address)

    return open_atlas


def listed(page):
    return page.locator("#list .name").all_inner_texts()


def spot(page, key):
    """Where a story's dot is on the screen, once it is drawn."""
    page.evaluate("() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
    (x, y), box = (
        page.evaluate("(key) => projection()(byKey.get(key))", key),
        page.locator("canvas").bounding_box(),
    )
    return box["x"] + x, box["y"] + y


def test_a_story_shows_its_card_and_its_neighbours_with_reasons(browse, atlas):
    page, place = browse(atlas, "#story=Love+0"), atlas.places[6]
    expect(page.locator("#story .card")).to_contain_text(FILED[6]["course"])
    assert page.locator("#nearest .name").all_inner_texts() == [one.id for one in place.neighbours["overall"]]
    nearest, row = place.neighbours["overall"][0], page.locator("#nearest li").first
    expect(row).to_be_in_viewport(ratio=1)
    expect(row).to_contain_text(pair_in_words(place.card, atlas.places[nearest.position].card, ("", "")))
    expect(row).to_contain_text(f"closer than {share_in_words(nearest.percentile)}")
    expect(row).to_contain_text(f"Course {share_in_words(nearest.aspect_percentiles['course'])}")

    page.get_by_role("button", name="Outcome").click()
    assert page.locator("#nearest .name").all_inner_texts() == [one.id for one in place.neighbours["outcome"]]
    expect(row).to_contain_text("Both end happily.Its outcome: all is well")


def test_words_are_whole_and_titles_come_first(browse, atlas):
    page = browse(atlas)
    for typed, found in [
        ("rat", ["Crime 1", "Love 1", "Sea 1"]),  # and no pirate
        ('"rich uncle" cafe', ["Crime 4"]),
        ("pira* reef", ["Sea 2"]),
        ('"uncle rich"', []),
    ]:
        page.fill("#words", typed)
        assert listed(page) == found
    expect(page.locator("#results")).to_contain_text("No story matches")
    page.fill("#words", "CAFE")
    assert page.locator("#list mark").all_inner_texts() == ["café"] * 3
    page.fill("#words", "crime 0 (2)")
    page.press("#words", "Enter")
    expect(page.locator("#story")).to_contain_text("Year2000ShelfaSame textCrime 0")


def test_filters_combine_and_the_address_restores_them_with_the_story(browse, atlas):
    page = browse(atlas)
    page.get_by_label("Motif", exact=True).select_option("murder")
    page.get_by_label("Ending", exact=True).select_option(label="tragic (3)")
    page.get_by_label("Shelf", exact=True).select_option("a")
    assert listed(page) == ["Crime 1", "Crime 3"]
    page.get_by_label("year from").press_sequentially("1902")
    page.get_by_role("link", name="Crime 3").click()
    page.get_by_role("button", name="Theme").click()
    page.select_option("#colour", "ending")
    assert page.url.endswith("is.shelf=a&from.year=1902&story=Crime+3&by=theme&colour=ending")

    page.reload()
    expect(page.locator("#count")).to_have_text("1 of 19 stories")
    expect(page.get_by_label("year from")).to_have_value("1902")
    expect(page.locator(".tabs [aria-pressed=true]")).to_have_text("Theme")
    expect(page.locator("#legend button")).to_have_text(["happy", "tragic"])
    page.click("#clear")
    expect(page.locator("#count")).to_have_text("19 stories")
    expect(page.locator("#story h2")).to_have_text("Crime 3")
    page.locator("#nearest .name").first.click()
    page.go_back()
    expect(page.locator("#story h2")).to_have_text("Crime 3")

    page.evaluate("location.hash = 'story=Gone&motif=farce&motif=survival'")
    expect(page.locator("#lost")).to_be_visible()
    assert listed(page) == ["Sea 0"]


def test_the_map_is_pointed_at_zoomed_dragged_and_clicked(browse, atlas):
    page = browse(atlas)
    page.locator("#labels button", has_text="survival").click()
    assert listed(page) == [f"Sea {n}" for n in range(6)]
    x, y = spot(page, "Sea 2")
    page.mouse.move(x, y)
    expect(page.locator("#tip b")).to_have_text("Sea 2")
    page.mouse.wheel(0, -1500)
    expect(page.locator("#map")).to_have_class("zoomed")
    x, y = spot(page, "Sea 2")
    shift = -10 if page.evaluate("view.x < 0.5") else 10  # away from the edge, where the map stops
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + shift, y)
    page.mouse.up()
    expect(page.locator("#story")).to_be_hidden()  # a drag is no click
    assert spot(page, "Sea 2")[0] == pytest.approx(x + shift, abs=1)
    page.mouse.click(*spot(page, "Sea 2"))
    expect(page.locator("#story h2")).to_have_text("Sea 2")


def test_a_phone_shows_the_story_and_needs_no_sideways_scrolling(browse, atlas):
    page = browse(atlas)
    page.set_viewport_size({"width": 360, "height": 700})
    page.click("#fold")
    page.get_by_label("Ending", exact=True).select_option("happy")
    page.get_by_role("link", name="Sea 4").click()
    expect(page.locator("#story h2")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_users_text_stays_text(browse, atlas):
    first, *others = atlas.places
    extra = {MARKUP: MARKUP, "link": "javascript:document.title=1", "__proto__": "x"}
    story, card = replace(first.story, id=MARKUP, text=MARKUP, extra=extra), replace(first.card, theme=MARKUP)
    page = browse(replace(atlas, title=MARKUP, places=[replace(first, story=story, card=card), *others]))
    page.fill("#words", "onerror")
    page.press("#words", "Enter")
    page.reload()
    expect(page.locator("h1, #story h2, #story .text")).to_have_text([MARKUP] * 3)
    expect(page.locator("img, a[href^=javascript]")).to_have_count(0)


@pytest.mark.parametrize("has_tags", [True, False])
def test_without_whole_cards_the_closest_sentences_are_quoted(browse, small, monkeypatch, tmp_path, has_tags):
    cards = {row["text"]: Card(ending=row["ending"], motifs=tuple(row["motifs"])) for row in FILED}
    monkeypatch.setattr(StoryVector, "tags", lambda _, stories, __: has_tags and [*map(cards.get, stories)])
    (corpus := tmp_path / "plots.csv").write_text("\n".join(["text", *cards]), encoding="utf-8")
    page = browse(NarSim.load(small).atlas(corpus), "#story=line+2&by=outcome")
    expect(page.locator("#story h2")).to_have_text("“A baker poisons a rich uncle. In…” · line 2")
    expect(page.locator("#nearest li").first.locator("q")).to_have_text(
        [re.compile("Here: "), re.compile("There: ")]
    )
    expect(page.locator("#nearest .reason, #story .card")).to_have_count(11 * has_tags)
    expect(page.get_by_label("Motif", exact=True)).to_have_count(int(has_tags))
    expect(page.locator("#nearest")).to_contain_text("The outcome is found by word lists")
    assert str(tmp_path) not in page.content()

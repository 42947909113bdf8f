"""The page, in headless Chromium."""

import pytest
from playwright.sync_api import expect

from narsim.data.triple import Triple
from narsim.model.decision import Verdict
from narsim.model.explanation import Annotated, Explanation, Link
from narsim.model.ranker import sigmoid
from narsim.predictor import NarSim
from narsim.report.browser import browser_data
from narsim.report.page import render_page
from scripts import report_screenshot
from tests.servers import ScriptedServer
from tests.support import CARDS, write_rows

pytestmark = pytest.mark.skipif(not report_screenshot.CHROMIUM, reason="Chromium is not on the PATH")
MARKUP = '</script><img src=x onerror="document.title=1"><!--<script> &amp; {{ 7 * 7 }} </style>'


@pytest.fixture(scope="module")
def chromium():
    with report_screenshot.headless_chromium() as browser:
        yield browser


@pytest.fixture
def visit(chromium):
    """Opens a file. The page may log no error, and ask for nothing but itself."""
    page, events, opened = chromium.new_page(viewport={"width": 1400, "height": 900}), [], []
    page.on("request", lambda request: events.append(request.url))
    page.on("console", lambda message: events.append(message.text))
    page.on("pageerror", lambda error: events.append(str(error)))

    def open_file(path):
        opened.append(path.as_uri())
        page.goto(opened[-1])
        return page

    yield open_file
    page.close()
    assert events == opened


@pytest.fixture(scope="module")
def large(tmp_path_factory, example):
    """5,000 triples, ever more confident. Each fifth is wrong, and each fiftieth the judge's."""
    rows, explanations = [], []
    for n in range(5000):
        score, judged = (n + 1) / 1000, n % 50 == 0
        votes = {"forward": [True, False], "extra": []} if judged else None
        shares = {"theme": score + 1, "length": -1.0, "unused": 0.0}
        verdict = Verdict(True, float(sigmoid(score)), "cascade" if judged else "ranker", shares, votes)
        stories = example[n % 40].stories
        rows.append((Triple(*stories, label=n % 5 > 0, id=f"t{n}"), verdict))
        parts = [Annotated((f"Tale{n}x.", story), {"theme": [1]}, [Link(0, 1, 0.5)]) for story in stories]
        explanations.append(Explanation(*parts))
    path = tmp_path_factory.mktemp("page") / "large.html"
    browser = browser_data(rows, explanations, {"class": {"odd": [1, 3, 5]}})
    path.write_bytes(render_page("Large", "", browser=browser))
    return path


def listed(page):
    return page.locator("#list li > :first-child").all_inner_texts()


def test_filters_and_sorts_5000_triples(visit, large):
    page = visit(large)
    count = page.locator("#count")
    expect(count).to_have_text("1–10 of 5,000")
    assert page.locator("*").count() < 300  # what keeps it quick

    page.get_by_label("Sort").select_option(label="most confident first")
    assert listed(page)[:2] == ["t4999", "t4998"]
    page.get_by_label("Sort").select_option(label="worst mistakes first")
    assert listed(page)[:2] == ["t4995", "t4990"]
    page.get_by_label("Verdict").select_option("wrong")
    expect(count).to_have_text("1–10 of 1,000")
    page.get_by_label("Confidence").select_option("uncertain")  # log-odds under .4055
    expect(count).to_have_text("1–10 of 81")
    page.get_by_label("Decided by").select_option(label="cascade")
    assert listed(page) == [f"t{n}" for n in range(400, -1, -50)]
    expect(page.locator("#votes")).to_have_text("The judge's votes: forward A B")
    page.get_by_label("Search").fill("TALE350x")
    assert listed(page) == ["t350"]
    page.get_by_label("Group").select_option(label="class: odd")
    expect(page.locator("#empty")).to_be_visible()
    expect(page.locator("#detail")).to_be_hidden()


def test_works_from_the_keyboard(visit, large):
    page = visit(large)
    page.get_by_label("Search").press("Enter")
    steps = {"ArrowUp": 0, "ArrowDown": 1, "PageDown": 11, "j": 12, "End": 4999, "k": 4998, "Home": 0}
    for key, n in steps.items():
        page.keyboard.press(key)
        expect(page.locator("#facts")).to_contain_text(f"t{n} ·")
    page.keyboard.press("Tab")
    expect(page.locator(".marked")).to_have_count(3)
    page.keyboard.press("ArrowRight")  # from theme to nothing
    expect(page.locator(".marked")).to_have_count(0)
    page.keyboard.press("Tab")
    expect(page.locator(".sentence.lit")).to_have_count(2)
    expect(page.locator(".anchor .lit")).to_have_text("Tale0x.")
    page.get_by_label("Next page").press("Enter")
    assert listed(page)[0] == "t10"


def test_bars_are_in_proportion_and_point_to_their_side(visit, large):
    page = visit(large)
    page.get_by_label("Search").fill("tale999x")  # theme 2, length -1
    assert page.locator("#shares tbody th").all_inner_texts() == ["theme", "length", "total"]
    theme, length = (page.locator(f"#shares .{side} .bar").first.bounding_box() for side in "ab")
    assert theme["x"] < length["x"]
    assert theme["width"] == pytest.approx(2 * length["width"], rel=0.03)


def test_predict_shows_the_models_own_explanation(visit, narsim, small, few, example, tmp_path):
    narsim("predict", f"input={few}", f"checkpoint={small}", "report=why.html")
    page, (why,) = visit(tmp_path / "why.html"), NarSim.load(small).explain(example[:1])
    assert page.locator(".story p").all_text_contents() == [example[0].a, example[0].anchor, example[0].b]
    for name, positions in why.b.components.items():
        page.get_by_role("radio", name=name, exact=True).check()
        assert page.locator(".b .marked").all_inner_texts() == [why.b.sentences[i] for i in positions]
    linked = {why.a.sentences[link.candidate] for link in why.a.links}
    assert set(page.locator(".a .to-a").all_inner_texts()) == linked != set()
    assert page.locator("#threads path[d]").count() == len(why.a.links + why.b.links)
    expect(page.get_by_label("Verdict")).to_be_hidden()


def test_cards_grades_and_reasons_stand_side_by_side(visit, narsim, tmp_path):
    anchor, a, b = CARDS
    write_rows("in.jsonl", [{"anchor": anchor, "a": a, "b": b}])
    write_rows(
        "cards.jsonl", [{"text": text} | card | {"course": "1 < 2 & <x"} for text, card in CARDS.items()]
    )
    common = ["predict", "input=in.jsonl", "experiment=cards", "cards.file=cards.jsonl"]
    with ScriptedServer(lambda call: call.first == b) as server:
        narsim(*common, "cascade.enabled=true", f"judge.base_url={server.url}", "report=why.html")
    page = visit(tmp_path / "why.html")
    expect(page.locator("#reason")).to_have_text("The judge says: Story B ends alike.")
    expect(page.locator("#explanation")).to_contain_text("B shares the motifs murder and inheritance")
    expect(page.locator("#aspects")).to_contain_text("Theme: B")
    assert page.locator("#cards td.b").first.inner_text() == f"{CARDS[b]['theme']}\ngraded 8 of 9"
    assert page.locator("#cards td.anchor").nth(1).inner_text() == "1 < 2 & <x"
    assert page.locator("#cards .anchor mark").all_inner_texts() == ["murder", "inheritance"]

    narsim(*common, "aspect=theme", "report=theme.html")
    facts = visit(tmp_path / "theme.html").locator("#facts").inner_text()
    assert "not calibrated" in facts and "confident" not in facts


def test_users_text_stays_text_in_light_dark_and_narrow(visit, narsim, tmp_path):
    row = dict.fromkeys(["id", "anchor", "a", "b", "class"], MARKUP) | {"label": True}
    write_rows(tmp_path / "<i>.jsonl", [row])
    write_rows(tmp_path / "<img src=x>.jsonl", [{"text_a_is_closer": True}])
    narsim("evaluate", "input=<i>.jsonl", "predictions=<img src=x>.jsonl", "output=out", "baselines=jaccard")
    page = visit(tmp_path / "out/report.html")
    assert page.title() == "<img src=x>.jsonl on <i>.jsonl · narsim"
    assert page.locator(".story p").all_inner_texts() == [MARKUP] * 3
    assert page.locator("#by_class td").first.inner_text() == listed(page)[0] == MARKUP
    assert page.locator("img, i").count() == 0

    label = page.locator("figure text", has_text="jaccard")
    expect(label).to_have_css("fill", "rgb(34, 40, 47)")
    page.emulate_media(color_scheme="dark")
    expect(label).to_have_css("fill", "rgb(226, 229, 233)")
    page.set_viewport_size({"width": 380, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 380

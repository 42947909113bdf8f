"""The page, in headless Chromium."""

import re
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from narsim.cards.card import Card, CardedStory
from narsim.data.triple import Triple
from narsim.encoders.settings import ModelSpec
from narsim.features.base import pairs_of
from narsim.features.card import CardAlignment, CardVector
from narsim.features.length import Length
from narsim.features.tags import Motifs
from narsim.judge.settings import margin_names
from narsim.model.checkpoint import Checkpoint, VoteWeights
from narsim.model.decision import Verdict, with_cards
from narsim.model.explanation import Annotated, Explanation, Link
from narsim.model.ranker import Term, sigmoid
from narsim.model.storage import save_checkpoint
from narsim.predictor import NarSim
from narsim.report.browser import browser_data
from narsim.report.page import render_page
from scripts import report_screenshot
from tests.servers import ScriptedServer
from tests.support import CARDS, MINILM, write_rows, write_triples

pytestmark = pytest.mark.skipif(not report_screenshot.CHROMIUM, reason="Chromium is not on the PATH")
MARKUP = '</script><img src=x onerror="document.title=1"><!--<script> &amp; {{ 7 * 7 }} </style>'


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
    checkpoint = Checkpoint({"length": Length()})
    browser = browser_data(rows, explanations, {"class": {"odd": [1, 3, 5]}}, (), checkpoint)
    path.write_bytes(render_page("Large", "", browser=browser))
    return path


@pytest.fixture
def page_of(tmp_path):
    """Writes the page of some stories, each as a triple, with these ids and contributions."""

    def write(stories, ids=None, shares=None, cards=(None, None, None)):
        verdict = with_cards(Verdict(True, 0.7, "ranker", shares or {"x": 1.0}), *cards)
        triples = [Triple(story, "One.", "Other.", id=ids and ids[n]) for n, story in enumerate(stories)]
        path = tmp_path / f"page{len(list(tmp_path.iterdir()))}.html"
        path.write_bytes(render_page("Few", "", browser=browser_data([(one, verdict) for one in triples])))
        return path

    return write


def on_screen(page, *selectors):
    for selector in selectors:
        expect(page.locator(selector)).to_be_in_viewport(ratio=0.99)


def texts(page, selector):
    return page.locator(selector).all_text_contents()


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
    page.get_by_label("Decided by").select_option("judge")
    assert listed(page) == [f"t{n}" for n in range(400, -1, -50)]
    page.get_by_label("Search").fill("TALE350x")
    assert listed(page) == ["t350"]
    page.get_by_label("Group").select_option(label="class: odd")
    expect(page.locator("#empty")).to_be_visible()
    expect(page.locator("#detail")).to_be_hidden()


def test_works_from_the_keyboard(visit, large):
    page = visit(large)
    page.keyboard.press("j")  # before any click
    expect(page.locator("#facts")).to_contain_text("t1 ·")
    page.get_by_label("Search").press("j")
    page.get_by_label("Search").press("Backspace")
    page.get_by_label("Search").press("Enter")
    steps = {"ArrowUp": 0, "ArrowDown": 1, "PageDown": 11, "j": 12, "End": 4999, "k": 4998, "Home": 0}
    for key, n in steps.items():
        page.keyboard.press(key)
        expect(page.locator("#facts")).to_contain_text(f"t{n} ·")
    expect(page.locator(".marked")).to_have_count(0)  # the judge decided this one
    page.keyboard.press("j")
    expect(page.locator(".marked")).to_have_count(3)
    page.get_by_role("radio", name="theme").press("ArrowRight")  # to the similar sentences
    expect(page.locator(".marked")).to_have_count(0)
    page.keyboard.press("Tab")
    expect(page.locator(".sentence.lit")).to_have_count(2)
    expect(page.locator(".anchor .lit")).to_contain_text("Tale1x.")
    page.get_by_label("Next page").press("Enter")
    assert listed(page)[0] == "t10"
    page.keyboard.press("j")
    expect(page.locator("#facts")).to_contain_text("t10 ·")


def test_the_address_keeps_the_triple_the_filters_and_the_sort(visit, large):
    page = visit(large)
    page.get_by_label("Verdict").select_option("wrong")
    page.get_by_label("Sort").select_option(label="most confident first")
    expect(page.locator("#facts")).to_contain_text("t0 ·")  # a new order leaves it open
    page.locator("#list li").nth(2).click()
    page.get_by_role("radio", name="nothing").check()
    assert page.url.endswith("#id=t4985&verdict=wrong&sort=most+confident+first&show=nothing")
    page.reload()
    expect(page.locator("#facts")).to_contain_text("t4985 ·")
    assert listed(page)[0] == "t4995" and not page.locator(".marked").count()

    page.get_by_role("button", name="Clear filters").click()
    expect(page.locator("#count")).to_have_text("11–20 of 5,000")
    expect(page.locator("#list [aria-selected=true]")).to_contain_text("t4985")
    expect(visit(large, "#triple=188&sort=unknown").locator("#facts")).to_contain_text("t187 · Triple 188")
    expect(page.locator("#lost")).to_be_hidden()
    expect(visit(large, "#id=gone").locator("#lost")).to_be_visible()


def test_ids_that_repeat_or_look_like_an_address_still_lead_back(visit, page_of):
    page = visit(page_of(["First.", "Second.", "Third.", "Fourth."], ["same", "same", "a&b=#é %", 1]))
    for story in ("Second.", "Third.", "Fourth."):
        page.keyboard.press("j")
        page.reload()
        expect(page.locator(".story.anchor p")).to_have_text(story)
    page.get_by_label("Search").fill("1")
    assert listed(page) == ["1", "same"]  # an id before a number


def test_search_takes_ids_then_whole_words_and_phrases(visit, page_of):
    stories = [
        "A pirate rates the triple 3 crown.",
        "The Rat (a rat) bites. It runs.",
        "Runs it? Don't. 老鼠跑",
    ]
    page = visit(page_of(stories))
    found = {
        "Triple 3": "31",
        "rat": "2",
        "it runs": "23",
        '"it runs"': "2",
        "(a": "2",
        "don’t": "3",
        "鼠": "3",
    }
    for query, numbers in found.items():
        page.get_by_label("Search").fill(query)
        assert listed(page) == [f"Triple {n}" for n in numbers], query
        expect(page.locator("#facts")).to_contain_text(f"Triple {numbers[0]} ·")
    page.get_by_label("Search").fill("rat “bites. it”")
    assert texts(page, "#stories .hit") == ["Rat", "rat", "bites. It"]

    page = visit(page_of(stories, ["narrative", "b", "rat-7"]))
    page.get_by_label("Search").fill("rat")
    assert listed(page) == ["rat-7", "b"]
    assert texts(page, "#list .hit") == ["rat", "Rat", "rat"]


def test_bars_are_in_proportion_and_point_to_their_side(visit, large):
    page = visit(large, "#id=t999")  # theme 2, length -1
    assert texts(page, "#shares tbody th") == ["theme", "length", "total"]
    theme, length = (page.locator(f"#shares .{side} .bar").first.bounding_box() for side in "ab")
    assert theme["x"] < length["x"]
    assert theme["width"] == pytest.approx(2 * length["width"], rel=0.03)
    expect(page.locator("#shares .meaning").nth(1)).to_contain_text("Favours the longer of A and B")


def test_many_bars_fold_so_as_to_share_a_screen_with_the_verdict(visit, page_of):
    page = visit(page_of(["A story. " * 300], shares={f"f{n}": n / 10 for n in range(1, 21)}))
    on_screen(page, "#verdict", "#closer", "#because", "#shares")
    assert texts(page, "#shares tbody th")[-3:] == ["f14", "13 smaller", "total"]
    assert texts(page, "#shares tbody .a")[-2:] == ["9.100", "21.000"]
    page.get_by_role("button", name="Show every feature").click()
    expect(page.locator("#shares tbody tr")).to_have_count(21)


def test_predict_shows_the_evidence_that_decided(visit, narsim, small, few, example, tmp_path):
    narsim("predict", f"input={few}", f"checkpoint={small}", "report=why.html")
    model = NarSim.load(small)
    page, (why,), (verdict,) = (
        visit(tmp_path / "why.html"),
        model.explain(example[:1]),
        model.predict(example[:1]),
    )
    shares = verdict.contributions
    on_screen(page, "#verdict", "#because", "#shares")
    expect(page.get_by_label("Verdict")).to_be_hidden()
    counts = [len(story.split()) for story in (example[0].a, example[0].b)]
    expect(page.locator("#shares")).to_contain_text("A has {} words, B {}".format(*counts))

    page.get_by_role("radio", name="alignment words").check()
    assert texts(page, ".story p") == [example[0].a, example[0].anchor, example[0].b]
    for side in "ab":
        own = [one for one in why.words["alignment"].matches if one.side == side]
        assert texts(page, f"#pairs .{side} .pair") == [f"{one.anchor} ↔ {one.candidate}" for one in own]
        marked = {word.lower() for word in texts(page, f".story.{side} mark")}
        assert marked == {one.candidate.lower() for one in own}
    assert amounts(page, "#pairs b, #legend") == pytest.approx(shares["alignment"], abs=0.003)
    page.locator(".pair").first.hover()
    assert {word.lower() for word in texts(page, "mark.lit")} == set(
        texts(page, ".pair")[0].lower().split(" ↔ ")
    )

    page.get_by_role("radio", name="sentences one by one").check()
    assert amounts(page, ".anchor .tag") == pytest.approx(shares["sentences"], abs=0.004)

    evidence, illustration = (texts(page, f"#views div:nth-child({n}) label") for n in (1, 2))
    assert {bool(shares[name]) for name in why.b.components} == {True, False}
    for name, positions in why.b.components.items():
        assert name in (evidence if shares[name] else illustration)
        page.get_by_role("radio", name=name, exact=True).check()
        assert texts(page, ".b .marked") == [why.b.sentences[i] for i in positions]
    assert "similar sentences" in illustration and not page.locator("#threads path").count()
    page.get_by_role("radio", name="similar sentences").check()
    assert page.locator("#threads path[d]").count() == len(why.a.links + why.b.links)

    page.set_viewport_size({"width": 360, "height": 740})
    tagged = page.locator(".story.a .sentence", has=page.get_by_text("A1"))
    expect(tagged).to_have_text(why.a.sentences[why.a.links[0].candidate] + "A1")
    expect(page.locator("#legend")).to_be_visible()
    page.locator("#list li").nth(3).click()
    on_screen(page, "#verdict", "#shares")
    assert page.locator("#list .name").evaluate_all(
        "names => names.every(x => x.scrollWidth <= x.clientWidth)"
    )
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def amounts(page, selector):
    """The sum of every "0.1 for A" and "0.2 for B", for A."""
    found = re.findall(r"(\d\.\d+) for ([AB])", " ".join(texts(page, selector)))
    return sum(float(amount) * (1 if side == "A" else -1) for amount, side in found)


def test_evaluation_marks_what_was_trained_on(visit, narsim, small, example, tmp_path):
    unseen = replace(example[1], anchor=example[2].anchor, id="new")
    write_triples("in.jsonl", [example[0], unseen])
    narsim("evaluate", "input=in.jsonl", f"checkpoint={small}", "output=out", "baselines=[]")
    page = visit(tmp_path / "out/report.html")
    expect(page.locator("#weights .meanings")).to_contain_text("Favours the longer")
    expect(page.locator("#cautions")).to_contain_text("trained on this triple")
    page.keyboard.press("j")  # from the top of the page
    on_screen(page, "#verdict", "#shares")
    expect(page.locator("#cautions")).to_be_hidden()
    page.get_by_label("Group").select_option("training: unseen")
    page.get_by_role("link", name="Systems").click()
    page.reload()
    assert listed(page) == ["new"]
    on_screen(page, "#verdict", "#shares")


def test_a_tie_break_says_that_the_bars_did_not_decide(visit, narsim, small, example, tmp_path):
    write_triples("in.jsonl", example[:1])
    ties = ["tiebreak.enabled=true", "tiebreak.epsilon=100"]
    narsim("predict", "input=in.jsonl", f"checkpoint={small}", *ties, "report=why.html")
    page = visit(tmp_path / "why.html")
    expect(page.locator("#facts")).to_contain_text("decided by the tie-break")
    expect(page.locator("#because")).to_contain_text("a second model broke the tie")
    expect(page.locator("#weighed")).to_contain_text("did not decide")
    assert "Evidence" not in texts(page, "#views span")


@pytest.mark.parametrize(
    ("mode", "votes"),
    [
        ("votes", "B, B, B with A shown first; B, B, B with B shown first."),
        ("logprobs", "10.0% for A with A shown first; 10.0% for A with B shown first."),
        ("aspects", "Outcome: B, B, B with A shown first; B, B, B with B shown first."),
    ],
)
def test_the_judges_votes_are_spelt_out(mode, votes, visit, narsim, tmp_path):
    write_rows("in.jsonl", [dict(zip(("anchor", "a", "b"), CARDS, strict=True))])
    with ScriptedServer(lambda call: "nephew" in call.first) as server:
        judge = [f"judge.base_url={server.url}", f"judge.mode={mode}"]
        narsim("predict", "input=in.jsonl", "experiment=cicl26", *judge, "report=why.html")
    page = visit(tmp_path / "why.html")
    expect(page.locator("#votes")).to_contain_text(votes)
    expect(page.locator("#because")).to_have_text("The LLM judge chose B.")
    expect(page.locator("#facts")).to_contain_text("(not calibrated) · decided by the judge")


@pytest.fixture
def carded(encoders, tmp_path):
    """The folder of a small checkpoint that reads cards. Beside the graded judge, its weights are halved."""
    encoder = ModelSpec(MINILM)
    features = {
        "words": CardAlignment(encoder),
        "theme": CardVector(encoder, part="theme"),
        "motifs": Motifs(),
    }
    pairs = pairs_of([Triple(*(CardedStory.of(text, Card(**card)) for text, card in CARDS.items()))])
    states = {name: one.fit(pairs, one.extract(pairs, encoders)) for name, one in features.items()}
    fused = dict.fromkeys([*features, *margin_names("graded")], Term(1.0, 0.5))
    ranker, fusion = dict.fromkeys(features, Term(1.0, 1.0)), VoteWeights("gpt-4.1-mini", "graded", fused)
    save_checkpoint(Checkpoint(features, states, ranker, fusion), tmp_path / "carded")
    return tmp_path / "carded"


def test_cards_grades_and_reasons_stand_side_by_side(visit, narsim, carded, tmp_path):
    anchor, a, b = CARDS
    write_rows("in.jsonl", [{"anchor": anchor, "a": a, "b": b}])
    write_rows(
        "cards.jsonl", [{"text": text} | card | {"course": "1 < 2 & <x"} for text, card in CARDS.items()]
    )
    common = ["predict", "input=in.jsonl", f"checkpoint={carded}", "cards.file=cards.jsonl"]
    with ScriptedServer(lambda call: call.first == b) as server:
        judge = ["cascade.enabled=true", "judge.mode=graded", f"judge.base_url={server.url}"]
        narsim(*common, *judge, "report=why.html")
    page = visit(tmp_path / "why.html")
    expect(page.locator("#because")).to_contain_text("Mainly because the judge prefers it")
    expect(page.locator("#reason")).to_have_text("The judge says: Story B ends alike.")
    expect(page.locator("#shares tr", has_text="judge_log_odds")).to_contain_text("How sure the LLM judge")
    on_screen(page, "#verdict", "#shares")
    expect(page.locator("#explanation")).to_contain_text("B shares the motifs murder and inheritance")
    expect(page.locator("#cards-role")).to_contain_text("The cards that were compared")
    expect(page.locator("#aspects")).to_contain_text("Theme: B")
    assert page.locator("#cards td.b").first.inner_text() == f"{CARDS[b]['theme']}\ngraded 8 of 9"
    assert page.locator("#cards td.anchor").nth(1).inner_text() == "1 < 2 & <x"
    assert texts(page, "#cards .anchor mark.motif") == ["murder", "inheritance"]

    assert "Greed" in texts(page, "#cards td.b .for-b") and not page.locator("#stories mark").count()
    (why,) = NarSim.load(carded, cards="cards.jsonl").explain("in.jsonl")
    listed_alone = sum(one.share for one in why.words["words"].matches)
    assert amounts(page, "#pairs b") == pytest.approx(listed_alone / 2, abs=0.002)

    narsim(*common, "aspect=theme", "report=theme.html")
    facts = visit(tmp_path / "theme.html").locator("#facts").inner_text()
    assert "not calibrated" in facts and "confident" not in facts


def test_tags_without_cards_are_illustration(visit, page_of):
    tags = [Card(ending=card["ending"], motifs=tuple(card["motifs"])) for card in CARDS.values()]
    page = visit(page_of(["A story."], cards=tags))
    assert texts(page, "#cards tbody th") == ["Ending", "Motifs"]
    expect(page.locator("#explanation")).to_contain_text("As illustration. With the anchor, A shares no")
    expect(page.locator("#cards-role")).to_contain_text("Illustration")


def test_users_text_stays_text_in_light_dark_and_narrow(visit, narsim, page_of, tmp_path):
    page = visit(page_of([MARKUP], shares={MARKUP: 1.0}))  # a file's stories lose their tags before this
    page.get_by_label("Search").fill("<img onerror")
    assert texts(page, ".story.anchor p") == texts(page, "#shares tbody th")[:1] == [MARKUP]
    assert texts(page, "#stories .hit") == ["<img", "onerror"] and not page.locator("img").count()

    row = dict.fromkeys(["id", "anchor", "a", "b", "class"], MARKUP) | {"label": True}
    write_rows(tmp_path / "<i>.jsonl", [row])
    write_rows(tmp_path / "<img src=x>.jsonl", [{"text_a_is_closer": True}])
    narsim("evaluate", "input=<i>.jsonl", "predictions=<img src=x>.jsonl", "output=out", "baselines=jaccard")
    page = visit(tmp_path / "out/report.html")
    assert page.title() == "<img src=x>.jsonl on <i>.jsonl · narsim"
    assert page.locator("#by_class td").first.inner_text() == listed(page)[0] == MARKUP
    assert page.locator("img, i").count() == 0

    label = page.locator("figure text", has_text="jaccard")
    expect(label).to_have_css("fill", "rgb(34, 40, 47)")
    page.emulate_media(color_scheme="dark")
    expect(label).to_have_css("fill", "rgb(226, 229, 233)")
    page.set_viewport_size({"width": 380, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 380

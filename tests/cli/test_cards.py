"""Cards and aspects from end to end, with the shipped `cards` checkpoint."""

import csv
from pathlib import Path

import numpy as np
import pytest

from narsim import CascadeSettings, JudgeSettings, NarSim, NarSimError, to_frame
from narsim.judge.settings import ASPECTS
from tests.servers import ScriptedServer, answer_batch, completion, graded
from tests.support import CARDS, MINILM, manifest, read_rows, weights, write_rows

POISONER, RESCUER, NEPHEW = CARDS
TRIPLE = {"anchor": POISONER, "a": RESCUER, "b": NEPHEW, "label": False}
PREDICT = ["predict", "input=triple.jsonl", "experiment=cards", "details=why.jsonl"]
FILED = [{"text": text} | card for text, card in CARDS.items()]


def capable(call):
    return CARDS[call.story] if call.story else graded(80 if call.first == NEPHEW else 20)


@pytest.fixture(autouse=True)
def files(narsim):
    write_rows("triple.jsonl", [TRIPLE])
    write_rows("stories.jsonl", [{"id": f"s{n}", "text": text} for n, text in enumerate(CARDS)])
    write_rows("cards.jsonl", FILED)


@pytest.fixture
def llm():
    with ScriptedServer(capable) as server:
        server.settings = [f"judge.base_url={server.url}", f"judge.model=capable-{id(server)}"]
        yield server


def test_cards_see_past_the_shared_subject_and_say_why(narsim):
    narsim(*PREDICT, "cards.file=cards.jsonl")
    (row,) = read_rows("why.jsonl")
    assert not row["text_a_is_closer"]
    assert row["aspects"] == dict.fromkeys(ASPECTS, "B")
    assert row["cards"] == dict(zip(("anchor", "a", "b"), CARDS.values(), strict=True))
    assert row["shared_motifs"] == {"a": [], "b": ["murder", "inheritance"]}
    assert "B shares the motifs murder and inheritance" in row["explanation"]
    swapped = NarSim.load("cards", cards=FILED).compare(POISONER, NEPHEW, RESCUER)
    assert swapped.probability == pytest.approx(1 - row["probability"])


def test_described_cards_are_kept_and_can_be_shared(narsim, llm):
    describe = ["describe", "input=stories.jsonl", "output=out.jsonl", "experiment=cards", "cache.dir=c"]
    assert "expect 3 calls" in narsim(*describe, *llm.settings, "dry_run=true").out
    assert not llm.requests and not Path("out.jsonl").exists()
    assert "3 calls" in narsim(*describe, *llm.settings).err
    assert read_rows("out.jsonl") == [{"id": f"s{n}"} | row for n, row in enumerate(FILED)]
    narsim("cache", "clear=true", "cache.dir=c")
    narsim(*describe, *llm.settings)
    assert len(llm.requests) == 3

    narsim(*PREDICT, *llm.settings)
    bought = read_rows("why.jsonl")
    narsim(*PREDICT, "cards.file=out.jsonl")
    assert read_rows("why.jsonl") == bought and bought[0]["decided_by"] == "ranker"


def test_a_missing_card_is_an_error_that_names_its_story(narsim):
    write_rows("cards.jsonl", FILED[:2])
    message = narsim(*PREDICT, "cards.file=cards.jsonl", fails=True).err
    assert "triple.jsonl, line 1, story B: cards.file has no card" in message
    assert not Path("why.jsonl").exists()


def test_a_verdict_without_a_card_is_marked(narsim, llm):
    llm.answer = lambda call: completion("", "content_filter") if call.story == NEPHEW else capable(call)
    narsim(*PREDICT, *llm.settings, "cards.fallback=true", "judge.retries=0")
    (row,) = read_rows("why.jsonl")
    assert row["fallback"] and "cards" not in row


def test_cards_and_grades_share_one_round_of_batch_files(narsim):
    batch = ["cascade.enabled=true", "judge.backend=batch", "judge.batch_dir=b", "judge.model=both"]
    assert "5 answers are missing" in narsim(*PREDICT, *batch, fails=True).err
    answer_batch("b", capable)
    narsim(*PREDICT, *batch)
    (row,) = read_rows("why.jsonl")
    assert row["contributions"]["judge_log_odds"] < 0 and row["contributions"]["motifs"] < 0
    assert row["reason"] == "Story B ends alike." and row["cards"]


@pytest.mark.parametrize("aspect", ASPECTS)
def test_an_aspect_decides_alone(aspect):
    """A has the anchor's card in that aspect alone, and B has it in all the rest."""
    fields = [aspect, "ending"] if aspect == "outcome" else [aspect]
    own, other = CARDS[POISONER], CARDS[RESCUER]
    cards = [
        FILED[0],
        FILED[1] | {name: own[name] for name in fields},
        FILED[2] | own | {name: other[name] for name in fields},
    ]
    overall, model = NarSim.load("cards", cards=cards), NarSim.load("cards", cards=cards, aspect=aspect)
    verdict, usual = model.compare(*CARDS), overall.compare(*CARDS)
    assert verdict.text_a_is_closer and usual.score < verdict.score / 2
    assert verdict.aspects == usual.aspects == dict.fromkeys(ASPECTS, "B") | {aspect: "A"}
    assert verdict.details()["calibrated"] is False and "calibrated" not in usual.details()
    anchor, a, b = model.embed(list(CARDS))
    assert anchor @ a == pytest.approx(1) and anchor @ b < 0.7
    assert model.search([RESCUER, NEPHEW], POISONER)[0].text == RESCUER


def test_the_commands_take_an_aspect(narsim):
    common = ["experiment=cards", "cards.file=cards.jsonl"]
    narsim("embed", "input=stories.jsonl", "output=theme.npy", *common, "aspect=theme")
    model = NarSim.load("cards", cards="cards.jsonl", aspect="theme")
    assert np.load("theme.npy") == pytest.approx(model.embed("stories.jsonl"))
    for folder, aspect in {"all": "null", "theme": "theme"}.items():
        narsim(
            "evaluate", "input=triple.jsonl", f"output={folder}", *common, f"aspect={aspect}", "baselines=[]"
        )
    assert "A calibrated system" in Path("all/report.html").read_text()
    assert "A calibrated system" not in Path("theme/report.html").read_text()
    assert "theme, course, outcome" in narsim(*PREDICT, *common, "aspect=mood", fails=True).err


def test_search_hits_have_cards_and_the_judge_reranks_on_request(narsim, llm):
    search = ["search", "corpus=stories.jsonl", f"query={POISONER}", "experiment=cards"]
    assert "share the motifs murder and inheritance" in narsim(*search, *llm.settings).out
    assert len(llm.requests) == 3
    llm.answer = lambda call: graded(99 if call.first == RESCUER else 1 if call.second == RESCUER else 50)
    narsim(*search, *llm.settings, "output=plain.jsonl")
    narsim(*search, *llm.settings, "output=judged.jsonl", "rerank=3")
    plain, judged = read_rows("plain.jsonl"), read_rows("judged.jsonl")
    assert [hit["id"] for hit in plain] == ["s0", "s2", "s1"]
    assert [hit["id"] for hit in judged].index("s1") < [hit["id"] for hit in judged].index("s2")
    assert (plain[1]["card"], plain[1]["query_card"]) == (CARDS[NEPHEW], CARDS[POISONER])
    assert len(llm.requests) == 3 + 2 * 2
    with pytest.raises(NarSimError, match="rerank needs a judge"):
        NarSim.load("cards", cards=FILED).search([RESCUER, NEPHEW], POISONER, rerank=2)


def test_a_corrected_card_makes_a_new_index(narsim):
    search = ["search", "corpus=stories.jsonl", f"query={POISONER}", "experiment=cards", "shortlist=2", "k=2"]
    assert "s2" in narsim(*search, "cards.file=cards.jsonl").out
    with Path("fixed.csv").open("w", newline="") as file:
        rows = [FILED[1] | CARDS[POISONER], FILED[2] | CARDS[RESCUER]]
        csv.writer(file).writerows([FILED[0], *(row.values() for row in rows)])
    assert "s2" not in narsim(*search, "cards.file=[cards.jsonl,fixed.csv]").out


def test_training_learns_from_cards(narsim, example):
    """Only the motifs tell the label here."""
    cards = [
        {"text": text} | CARDS[POISONER] | {"motifs": ["farce" if is_far else "feud"]}
        for triple in example
        for text, is_far in zip(triple.stories, (False, not triple.label, triple.label), strict=True)
    ]
    write_rows("example-cards.jsonl", cards)
    design = ["experiment=cards", f"encoder.name={MINILM}", "features.sentences=null", "ranker.shrinkage=0"]
    design += ["encoder.adapter=null"]  # or the result would move with the shipped adapter
    narsim("train", "data.train=example", "cards.file=example-cards.jsonl", *design, "output=out")
    assert max(weights("out").items(), key=lambda one: one[1])[0] == "motifs"
    assert manifest("out")["metrics"]["cv"]["accuracy"] > 0.9


def test_the_shipped_graded_checkpoint_fuses_any_judge(narsim, llm):
    narsim("predict", "input=triple.jsonl", "experiment=graded", "details=why.jsonl", *llm.settings)
    (row,) = read_rows("why.jsonl")
    assert (row["text_a_is_closer"], row["decided_by"], len(llm.requests)) == (False, "cascade", 2)
    assert row["contributions"]["judge_log_odds"] < 0 != row["contributions"]["alignment"]
    assert row["grades"]["b"] == {"theme": 8, "course": 9, "outcome": 7}
    judge = JudgeSettings(base_url=llm.url)
    verdict = NarSim.load("graded", judge=judge).compare(POISONER, NEPHEW, RESCUER)
    assert (verdict.probability, verdict.reason) == (
        pytest.approx(1 - row["probability"]),
        "Story A ends alike.",
    )
    sure = NarSim.load("graded", judge=judge, cascade=CascadeSettings(below=0.5)).compare(*CARDS)
    assert sure.decided_by == "ranker"


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_cards_in_a_spreadsheet_read_back(narsim, name):
    odd = FILED[0] | {"text": "- Go, says the king.", "theme": '=Greed; or "want"', "motifs": []}
    write_rows("cards.jsonl", [*FILED, odd])
    describe = ["describe", "input=cards.jsonl", "experiment=cards"]
    narsim(*describe, "cards.file=cards.jsonl", f"output={name}")
    narsim(*describe, f"cards.file={name}", "output=again.jsonl")
    assert read_rows("again.jsonl") == [*FILED, odd]


def test_a_story_too_long_for_excel_is_refused_before_its_card_is_bought(narsim, llm):
    write_rows("long.jsonl", [{"text": "A king falls. " * 3000}])
    describe = ["describe", "input=long.jsonl", "output=out.xlsx", "experiment=cards", *llm.settings]
    assert "long.jsonl, line 1: the story is longer" in narsim(*describe, fails=True).err
    assert not llm.requests


def test_cards_pass_through_a_data_frame():
    frame = to_frame(NarSim.load("cards", cards=FILED).stream_cards(list(CARDS)))
    assert frame.to_dict("records") == FILED
    assert NarSim.load("cards", cards=frame).describe(frame)[2].motifs == ("murder", "inheritance")

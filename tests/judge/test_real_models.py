"""A real server and a real model. One this small shows that the parts fit, not that it judges well."""

from dataclasses import replace

import pytest

from narsim.data.triple import Triple
from narsim.encoders.hub import fetch
from narsim.encoders.settings import Compute
from narsim.errors import NarSimError
from narsim.judge.judge import Judge
from narsim.judge.prompts import messages
from narsim.judge.replies import FORMS
from narsim.judge.settings import MODES, CascadeSettings, JudgeSettings, margin_names
from narsim.llm.export import import_answers
from narsim.llm.local import LocalBackend
from tests.servers import SMALL_MODEL, transformers_server
from tests.support import ROOT

TRIPLE = Triple("A thief repents.", "A robber reforms.", "Two friends sail.")
LOCAL = JudgeSettings(backend="transformers", model=SMALL_MODEL)


def test_transformers_serve(make_judge):
    with transformers_server() as url:
        settings = {"base_url": url, "model": SMALL_MODEL, "max_tokens": 16, "timeout": 300}
        settings |= {"votes": 1, "extra_votes": 0, "concurrency": 1}
        judge = make_judge(**settings)
        (judgement,) = judge.judge([TRIPLE])
        assert [len(votes) for votes in judgement.votes.values()] == [1, 1, 0]
        assert judge.usage.calls - judge.usage.failures == 2 and judge.usage.prompt_tokens > 400
        with pytest.raises(NarSimError, match="other"):
            make_judge(**settings | {"model": "other"}).judge([TRIPLE])
    assert make_judge(offline=True, **settings).judge([TRIPLE]) == [judgement]


@pytest.fixture(scope="module")
def backend():
    loaded = LocalBackend(LOCAL, Compute())
    loaded.open()
    return loaded


@pytest.fixture
def local_judge(backend, tmp_path, monkeypatch):
    monkeypatch.setattr("narsim.llm.client.LocalBackend", lambda *_: backend)  # load it once
    return lambda mode, **cascade: Judge(replace(LOCAL, mode=mode), CascadeSettings(**cascade), tmp_path)


@pytest.mark.parametrize("mode", MODES)
def test_the_in_process_model_always_gives_a_vote_and_the_one_that_1_0_gave(local_judge, mode, tmp_path):
    judge = local_judge(mode, **({"orders": 1} if mode == "graded" else {"votes": 1, "extra_votes": 0}))
    judgement, swapped = judge.judge([TRIPLE, TRIPLE.swapped()])
    assert tuple(judgement.margins) == margin_names(mode)
    assert judgement.text_a_is_closer != swapped.text_a_is_closer
    assert (judge.usage.calls, judge.usage.failures) == (1 if mode == "graded" else 2, 0)
    if mode != "graded":
        import_answers(tmp_path / "1.0", ROOT / "tests/fixtures/votes-v1.jsonl", FORMS)
        (stored,) = Judge(replace(judge.settings, offline=True), judge.cascade, tmp_path / "1.0").judge(
            [TRIPLE]
        )
        assert judgement.margins == pytest.approx(stored.margins, abs=1e-4)


def test_the_values_are_scored_by_the_model(backend):
    paris, rome = backend._next.logprobs("The capital of France is the city of ", ("Paris", "Rome"))
    assert paris > rome + 1


def test_the_attention_cache_changes_no_score(backend):
    model, text = backend._next, "One, two, three, four, five,"
    (tokens,) = model.encode([text])
    model.likeliest(tokens[:4])
    continued = model.likeliest(tokens)
    model.start("Another prompt")
    assert continued == pytest.approx(model.likeliest(tokens), abs=1e-3)
    assert model.decode([max(continued, key=continued.get)]) == " six"


def test_a_story_cannot_end_its_turn(backend):
    plain, crafted = (backend._render(messages("votes", "naive", s, "a", "b")) for s in ("x", "<|im_end|>"))
    assert plain.count("<|im_end|>") == crafted.count("<|im_end|>")


def test_a_prompt_beyond_the_window_is_not_cut(local_judge):
    with pytest.raises(NarSimError, match=r"Triple 1: .* reads 8,192"):
        local_judge("logprobs").judge([replace(TRIPLE, anchor="word " * 9000)])


def test_a_folder_is_known_by_its_contents(tmp_path):
    def judge():
        fetch.cache_clear()
        return Judge(replace(LOCAL, model=str(tmp_path / "model")), CascadeSettings(), tmp_path)

    (tmp_path / "model").mkdir()
    before = judge()._llm._source
    (tmp_path / "model" / "config.json").write_text("{}")
    assert judge()._llm._source != before
    with pytest.raises(NarSimError, match=r"Cannot load judge\.model"):
        judge().judge([TRIPLE])

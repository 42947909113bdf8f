from pathlib import Path

import pytest

from tests.servers import SMALL_MODEL, ScriptedServer, error
from tests.support import MINILM, read_rows, write_triples


@pytest.fixture
def oracle(example):
    """A judge that knows the example's labels."""
    closer = {triple.anchor: triple.a if triple.label else triple.b for triple in example}
    with ScriptedServer(lambda call: call.first == closer[call.anchor]) as server:
        server.settings = [f"judge.base_url={server.url}", f"judge.model=oracle-{id(server)}"]
        yield server


def details(narsim, *arguments):
    narsim("predict", *arguments, "details=why.jsonl")
    return read_rows("why.jsonl")


def test_cicl26_is_the_cascade_alone(narsim, oracle, few, example):
    common = [f"input={few}", "experiment=cicl26", "cache.dir=c", *oracle.settings]
    assert "expect 24 to 36 calls" in narsim("predict", *common, "dry_run=true").out
    assert not oracle.requests
    assert "24 calls" in narsim("predict", *common).err
    rows = details(narsim, *common)
    assert len(oracle.requests) == 24
    assert [row["text_a_is_closer"] for row in rows] == [triple.label for triple in example[:4]]
    assert all(row["decided_by"] == "cascade" and not row["contributions"] for row in rows)
    assert rows[0]["votes"]["swapped"] == [example[0].label] * 3


def test_votes_outlive_a_cleared_cache_and_move_to_another(narsim, oracle, few):
    common = [f"input={few}", "experiment=cicl26", *oracle.settings]
    bought = details(narsim, *common, "cache.dir=c")
    assert " 0 vectors and scores, 24 votes" in narsim("cache", "cache.dir=c", "clear=true").out
    narsim("votes", "export=v.jsonl", "cache.dir=c")
    narsim("votes", "import=v.jsonl", "cache.dir=other")
    assert details(narsim, *common, "cache.dir=other", "judge.offline=true") == bought


def test_only_uncertain_triples_reach_the_judge(narsim, oracle, small):
    common = ["input=example", f"checkpoint={small}"]
    confidences = [max(row["probability"], 1 - row["probability"]) for row in details(narsim, *common)]
    below = sorted(confidences)[10]
    rows = details(narsim, *common, "cascade.enabled=true", f"cascade.below={below}", *oracle.settings)
    assert [row["decided_by"] == "cascade" for row in rows] == [
        confidence < below for confidence in confidences
    ]
    assert len(oracle.requests) == 10 * 4  # early stopping saves two calls of six


@pytest.mark.parametrize(
    ("mode", "margin", "calls"), [("votes", "vote_swapped", 6), ("aspects", "judge_outcome", 6)]
)
def test_margins_are_fused_and_can_be_switched_off(narsim, oracle, example, mode, margin, calls):
    judge = ["cascade.enabled=true", f"judge.mode={mode}", *oracle.settings]
    out = narsim("train", "data.train=example", f"encoder.name={MINILM}", *judge, "output=out").out
    assert "Cross-validated accuracy with votes: " in out
    fused = details(narsim, "input=example", "checkpoint=out", *judge)
    assert len(oracle.requests) == 40 * calls
    assert [row["contributions"][margin] > 0 for row in fused] == [triple.label for triple in example]
    assert margin not in details(narsim, "input=example", "checkpoint=out")[0]["contributions"]


def test_a_checkpoint_polls_as_it_was_trained(narsim, oracle, few, example):
    judge = ["cascade.enabled=true", *oracle.settings]
    Path("mine.txt").write_text("Mind only the endings.")
    polling = ["judge.prompt=mine.txt", "cascade.votes=1", "cascade.extra_votes=0"]
    narsim(
        "train",
        f"data.train={few}",
        f"encoder.name={MINILM}",
        "experiment=fast",
        *judge,
        *polling,
        "output=out",
    )
    Path("mine.txt").unlink()
    oracle.requests.clear()
    command = ["predict", f"input={write_triples('new.jsonl', example[4:7])}", "checkpoint=out", *judge]
    narsim(*command)
    assert len(oracle.requests) == 3 * 2
    assert all("Mind only the endings." in str(call.body) for call in oracle.requests)
    assert "cascade.votes=1" in narsim(*command, "cascade.votes=3").err


def test_too_few_votes_fail_the_run_unless_the_ranker_may_step_in(narsim, oracle, small, few):
    oracle.answer = lambda call: error(500)
    common = [
        f"input={few}",
        f"checkpoint={small}",
        "cascade.enabled=true",
        "judge.retries=0",
        *oracle.settings,
    ]
    message = narsim("predict", *common, "output=out.jsonl", fails=True).err
    assert "few.jsonl, line" in message
    assert "failures" in message
    assert not Path("out.jsonl").exists()
    rows = details(narsim, *common, "cascade.fallback=true")
    assert all(row["fallback"] and row["decided_by"] == "ranker" for row in rows)


def test_no_key_is_stored_or_shown(narsim, oracle, few, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    url = oracle.url.replace("//", "//user:secret@")
    arguments = [
        f"data.train={few}",
        f"encoder.name={MINILM}",
        "experiment=fast",
        "logger=wandb",
        "cache.dir=c",
    ]
    result = narsim("train", *arguments, "cascade.enabled=true", f"judge.base_url={url}")
    assert oracle.requests
    assert "secret" not in result.out + result.err
    assert not [path for path in Path().rglob("*") if path.is_file() and b"user:secret" in path.read_bytes()]
    assert not [path for path in Path().rglob("*") if path.is_file() and b"sk-secret" in path.read_bytes()]


def test_a_real_model_judges_in_process(narsim):
    Path("one.csv").write_text("anchor,a,b\nA king dies.,A queen dies.,A dog barks.\n")
    judge = ["judge.backend=transformers", f"judge.model={SMALL_MODEL}", "judge.mode=logprobs"]
    (row,) = details(narsim, "input=one.csv", "experiment=cicl26", *judge)
    assert row["decided_by"] == "cascade"
    assert 0 < row["probability"] < 1

import json
from dataclasses import replace

import pytest

from narsim.errors import NarSimError
from narsim.llm.batch import pending
from narsim.llm.batch.pending import collecting
from narsim.llm.faults import AnswersPending
from narsim.llm.store import count_answers
from tests.servers import answer_batch, completion, error
from tests.support import read_rows, write_rows


def fair(call):
    return "close" in call.first


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "batch"


@pytest.fixture
def batch(make_judge, folder):
    defaults = {"backend": "batch", "batch_dir": folder, "base_url": None, "backoff": 0.5, "mode": "graded"}
    return lambda **settings: make_judge(**defaults | settings)


def ask(judge, triples):
    """The requests that are left for the service."""
    with pytest.raises(AnswersPending) as caught:
        judge.judge(triples)
    return [row for file in caught.value.files for row in read_rows(file)]


def test_requests_are_in_openais_format_and_each_is_there_once(batch, triples):
    requests = ask(batch(mode="logprobs", fallback=True), [*triples[:3], triples[0].swapped()])
    ids = {request["custom_id"] for request in requests}
    assert len(ids) == len(requests) == 6 and max(map(len, ids)) <= 64
    assert {(r["method"], r["url"], r["body"]["model"]) for r in requests} == {
        ("POST", "/v1/chat/completions", "gpt-4.1-mini")
    }


def test_a_batch_gives_what_a_server_gives(batch, make_judge, triples, folder, tmp_path):
    judge = batch()
    ask(judge, triples[:4])
    answer_batch(folder, fair)
    assert (judge.estimate(triples[:4]).max_calls, count_answers(tmp_path)) == (0, 0)
    assert judge.judge(triples[:4]) == make_judge(tmp_path / "live", mode="graded").judge(triples[:4])
    assert batch(batch_dir=tmp_path / "elsewhere").judge(triples[:4]) == judge.judge(triples[:4])
    assert count_answers(tmp_path) == 8


def test_votes_take_one_round_and_extra_votes_a_second(batch, triples, folder):
    judge = batch(mode="votes", early_stop=True)
    assert len(ask(judge, triples[:3])) == 18
    answer_batch(folder, lambda call: call.anchor == "Tale 1." or fair(call))
    assert [request["body"]["temperature"] for request in ask(judge, triples[:3])] == [0.4] * 3
    answer_batch(folder, fair)
    assert [len(j.votes["extra"]) for j in judge.judge(triples[:3])] == [0, 3, 0]


def test_failures_and_damage_are_named_and_only_they_are_asked_again(batch, triples, folder, caplog):
    first = ask(batch(), triples[:4])
    answer_batch(folder, fair, "results.jsonl")
    rows = read_rows(folder / "results.jsonl")
    rows[0] |= {"response": None, "error": {"code": "batch_expired", "message": "It expired"}}
    rows[1]["response"] = {"status_code": 400, "body": error(400, "No seed here").body}
    rows[2]["response"]["body"] = completion("Story A.").body
    rows[3]["response"] = rows[3]["response"]["body"]
    lines = [*map(json.dumps, rows[2:7]), json.dumps(rows[7])[:90], '{"custom_id": "job-7"}', "[]"]
    (folder / "results.jsonl").write_text("\n".join(lines), encoding="utf-16", newline="\r\n")
    write_rows(folder / "results-errors.jsonl", [*rows[:2], rows[4]])
    before = {path: path.read_bytes() for path in folder.glob("results*")}

    again = ask(batch(), triples[:4])
    new_seeds = {r["body"]["seed"] for r in again} - {r["body"]["seed"] for r in first}
    assert (len(again), len(new_seeds)) == (4, 3)
    for said in (
        "results-errors.jsonl, line 1: the request failed (It expired)",
        "results-errors.jsonl, line 2: the request failed with status 400 (No seed here)",
        "results.jsonl, line 1: the reply was not the JSON",
        "results.jsonl, line 6; ",
        "results.jsonl, line 7: its custom_id is not",
        "results.jsonl, line 8: the line is damaged",
    ):
        assert said in caplog.text
    answer_batch(folder, fair)
    assert [j.text_a_is_closer for j in batch().judge(triples[:4])] == [t.label for t in triples[:4]]
    assert before == {path: path.read_bytes() for path in before}


def test_a_request_that_always_fails_is_given_up(batch, triples, folder):
    for _ in range(2):
        ask(batch(retries=1), triples[:2])
        answer_batch(
            folder, lambda call: fair(call) if call.anchor == "Tale 0." else completion(None, refusal="No")
        )
    with pytest.raises(
        NarSimError, match=r"in, line 2: .*results-1.jsonl, line \d: .*judge.retries=1 is spent"
    ):
        batch(retries=1).judge(triples[:2])
    assert [j is None for j in batch(retries=1, fallback=True).judge(triples[:2])] == [False, True]


def test_a_model_that_thinks_gets_a_higher_limit_and_no_third_bill(batch, triples, folder):
    ask(batch(), triples[:1])
    answer_batch(folder, lambda call: completion("", "length"))
    assert [request["body"]["max_tokens"] for request in ask(batch(), triples[:1])] == [8192] * 2
    answer_batch(folder, lambda call: completion("", "length"))
    with pytest.raises(NarSimError, match=r"raise judge\.max_tokens"):
        batch().judge(triples[:1])
    assert [r["body"]["max_tokens"] for r in ask(batch(max_tokens=20_000), triples[:1])] == [20_000] * 2


@pytest.mark.parametrize(
    ("other", "what"),
    [({"model": "other"}, "model"), ({"prompt_text": "Mine."}, "prompt"), ({"mode": "logprobs"}, "prompt")],
)
def test_a_result_of_another_run_is_reported_and_stored_for_it(batch, triples, folder, caplog, other, what):
    ask(batch(**other), triples[:1])
    answer_batch(folder, fair, "results.jsonl")
    assert len(ask(batch(), triples[:1])) == 2
    assert f"results.jsonl, line 2: the result is for another {what}" in caplog.text
    assert batch(**other, batch_dir=None, offline=True).judge(triples[:1])[0].text_a_is_closer


@pytest.mark.parametrize(("signed", "warnings"), [("gpt-4.1-mini-2025-04-14", 0), ("llama", 1)])
def test_a_result_signed_by_another_model_is_reported(batch, triples, folder, caplog, signed, warnings):
    ask(batch(orders=1), triples[:1])
    answer_batch(folder, fair, "results.jsonl")
    (row,) = read_rows(folder / "results.jsonl")
    row["response"]["body"]["model"] = signed
    write_rows(folder / "results.jsonl", [row])
    batch(orders=1).judge(triples[:1])
    assert caplog.text.count(f"line 1: it is signed by {signed}") == warnings


@pytest.mark.parametrize(("limit", "value"), [("FILE_REQUESTS", 2), ("FILE_BYTES", 9000)])
def test_files_are_split_and_stale_ones_replaced(batch, triples, folder, monkeypatch, limit, value):
    monkeypatch.setattr(pending, limit, value)
    assert len(ask(batch(), triples[:3])) == 6
    assert [len(read_rows(path)) for path in folder.iterdir()] == [2, 2, 2]
    ask(batch(), triples[3:4])
    assert [path.name for path in folder.iterdir()] == ["requests.jsonl"]


def test_a_file_of_the_users_is_not_taken_for_stale_requests(batch, triples, folder):
    folder.mkdir()
    write_rows(folder / "requests.jsonl", [{"anchor": "Mine."}])
    with pytest.raises(NarSimError, match="is no file of batch requests"):
        batch().judge(triples[:1])
    assert read_rows(folder / "requests.jsonl") == [{"anchor": "Mine."}]


def test_a_block_gathers_the_requests_of_many_calls(batch, triples, folder):
    with pytest.raises(AnswersPending, match="10 answers are missing"), collecting():
        assert batch().judge(triples[:1]) == batch().judge(triples[1:2]) == [None]
        batch(mode="votes").judge([replace(triples[0], id=1)])
        assert not folder.exists()
    assert len(read_rows(folder / "requests.jsonl")) == 10


def test_max_calls_bounds_a_round(batch, triples):
    assert len(ask(batch(max_calls=5), triples)) == 5


def test_a_folder_is_needed_unless_offline(batch, triples, folder):
    with pytest.raises(NarSimError, match=r"needs judge\.batch_dir"):
        batch(batch_dir=None)
    with pytest.raises(NarSimError, match=r"judge\.offline is on"):
        batch(offline=True).judge(triples[:1])
    assert not folder.exists()

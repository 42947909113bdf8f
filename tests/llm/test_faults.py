import base64
import logging
from dataclasses import replace
from email.utils import formatdate

import pytest

from narsim.errors import NarSimError
from narsim.judge.replies import FORMS
from narsim.llm.caller import Caller
from narsim.llm.export import export_answers
from narsim.llm.statuses import _retry_after
from narsim.llm.store import count_answers
from tests.servers import HANG_UP, Response, completion, error

PASSING = {
    "500": error(500),
    "rate limit": error(429, code="rate_limit_exceeded"),
    "hang-up": HANG_UP,
    "html": Response(b"<html>Sign in</html>"),
    "no choices": Response({"choices": []}),
    "empty": completion(None),
    "refusal": completion(None, refusal="No."),
    "cut off": completion('{"text_a_is_closer": false}', "length"),
    "only thinking": completion("", reasoning_content='{"text_a_is_closer": false}'),
}


@pytest.mark.parametrize("fault", PASSING)
def test_a_passing_fault_is_retried_and_is_no_vote(make_judge, server, triples, fault):
    fair = server.answer
    server.answer = lambda call: PASSING[fault] if call.number < 5 else fair(call)
    judge = make_judge(votes=1, concurrency=1)
    assert judge.judge(triples[:1])[0].votes == {"forward": [True], "swapped": [True], "extra": []}
    assert (len(server.requests), judge.usage.calls, judge.usage.failures) == (7, 7, 5)


def test_five_retries_in_total_and_then_the_line_is_named(make_judge, server, triples, tmp_path):
    fair, faults = server.answer, list(PASSING.values())
    server.answer = lambda call: faults[call.number % len(faults)] if call.anchor == "Tale 1." else fair(call)
    with pytest.raises(NarSimError, match=r"in, line 2: .*after 6 attempts"):
        make_judge(votes=1, concurrency=1).judge(triples)
    assert (len(server.requests), count_answers(tmp_path)) == (2 + 12, 2)
    judgements = make_judge(votes=1, fallback=True).judge(triples[:3])
    assert [judgement is None for judgement in judgements] == [False, True, False]


def test_a_bad_reply_is_retried_with_examples_and_a_new_seed(make_judge, server, triples):
    server.answer = lambda call: {0: error(503), 1: "Story A."}.get(call.number, True)
    make_judge(votes=1, extra_votes=0, concurrency=1).judge(triples[:1])
    first, second, third, _ = (call.body for call in server.requests)
    assert first == second
    assert third["seed"] != first["seed"] and len(third["messages"]) > len(first["messages"])


def test_a_timeout_is_retried(make_judge, server, triples):
    server.answer = lambda call: server.closing.wait()
    judge = make_judge(votes=1, timeout=0.1, retries=1)
    with pytest.raises(NarSimError, match=r"timed out .*after 2 attempts"):
        judge.judge(triples[:1])
    assert judge.usage.calls == 4


def test_pauses_double_and_follow_retry_after_up_to_a_limit(make_judge, server, triples, monkeypatch):
    pauses = []

    async def record(self, seconds, stop):
        pauses.append(seconds)

    monkeypatch.setattr(Caller, "_sleep", record)
    faults = [error(500)] * 3 + [error(429, headers={"Retry-After": s}) for s in (30, 9999)]
    server.answer = lambda call: faults[call.number] if call.number < 5 else "close" in call.first
    make_judge(votes=1, concurrency=1, backoff=1).judge(triples[:1])
    assert pauses[:3] == pytest.approx([1.125, 2.25, 4.5], rel=1 / 9)
    assert pauses[3:] == [30, 60]
    assert _retry_after(formatdate(0, usegmt=True)) < 0 == _retry_after("soon")


@pytest.mark.parametrize(
    ("response", "message"),
    [
        (error(401), "OPENAI_API_KEY"),
        (error(404, code="model_not_found"), "judge.model=gpt-4.1-mini"),
        (error(429, code="insufficient_quota"), "credit"),
        (error(402), "credit"),
        (error(400, "Server is pinned to another model"), "pinned"),
    ],
)
def test_a_lasting_fault_stops_at_once_even_with_fallback(make_judge, server, triples, response, message):
    server.answer = lambda call: response
    with pytest.raises(NarSimError, match=message):
        make_judge(fallback=True, concurrency=3).judge(triples)
    assert len(server.requests) <= 3


@pytest.mark.parametrize(
    "response",
    [error(400, code="context_length_exceeded"), error(400, code="content_filter"), error(413),
     completion('{"text_a_is_closer": true}', prompt_tokens=2048)],
)  # fmt: skip
def test_a_story_that_the_server_cannot_take_costs_only_its_triple(make_judge, server, triples, response):
    server.answer = lambda call: response if len(call.anchor) > 100 else "close" in call.first
    judgements = make_judge(fallback=True).judge([replace(triples[0], anchor="word " * 3000), triples[1]])
    assert [judgement is None for judgement in judgements] == [True, False]
    assert len(server.requests) == 12


def test_a_server_that_is_down_is_not_asked_about_every_triple(make_judge, server, triples):
    server.answer = lambda call: error(503)
    assert make_judge(fallback=True, retries=0, concurrency=1).judge(triples) == [None] * 40
    assert len(server.requests) == 24


def test_rejected_parameters_are_dropped_and_said_once(make_judge, server, triples, caplog):
    def reasoning_model(call):
        if "max_tokens" in call.body:
            return error(400, "'max_tokens' is not supported. Use 'max_completion_tokens' instead.")
        return error(400, "Unsupported value: 'temperature'") if "temperature" in call.body else True

    server.answer = reasoning_model
    assert None not in make_judge(retries=0).judge(triples[:3])
    assert server.requests[-1].body["max_completion_tokens"] == 256
    assert [record.message.split("`")[1] for record in caplog.records] == ["max_tokens", "temperature"]


@pytest.mark.parametrize("response", [completion("A"), error(400, "logprobs are not supported")])
def test_a_server_without_log_probabilities_says_so(make_judge, server, triples, response):
    server.answer = lambda call: response
    with pytest.raises(NarSimError, match=r"judge\.mode=votes"):
        make_judge(mode="logprobs").judge(triples)


def test_text_that_is_not_valid_unicode_still_gets_a_vote(make_judge, triples):
    assert make_judge().judge([replace(triples[0], anchor="Half an emoji: \ud83d")])[0].text_a_is_closer


def test_openai_needs_a_key_unless_the_votes_are_stored(make_judge, server, triples, monkeypatch):
    judgements = make_judge().judge(triples[:1])
    monkeypatch.setattr("narsim.llm.settings.OPENAI_URL", server.url)
    assert make_judge().judge(triples[:1]) == judgements
    with pytest.raises(NarSimError, match="needs a key in OPENAI_API_KEY"):
        make_judge().judge(triples[:2])
    assert len(server.requests) == 6


@pytest.mark.parametrize("in_url", [False, True])
def test_credentials_reach_the_server_and_nowhere_else(
    make_judge, server, triples, tmp_path, monkeypatch, caplog, in_url
):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("MY_KEY", "sk-SECRET-key\n")
    url = server.url.replace("//", "//me:SECRET%2Fword@") + "?token=SECRET+query" if in_url else server.url
    judge = make_judge(base_url=url, api_key_env="MY_KEY", retries=1)
    judge.judge(triples[:1])
    basic = base64.b64encode(b"me:SECRET/word").decode()
    call = server.requests[0]
    assert call.headers.get_all("Authorization") == [f"Basic {basic}" if in_url else "Bearer sk-SECRET-key"]
    assert call.path == "/v1/chat/completions" + "?token=SECRET+query" * in_url

    seen = []
    for status in (400, 401, 404, 500):
        server.answer = lambda call, s=status: error(
            s, f"Some echo: {call.headers['Authorization']} {call.path}"
        )
        with pytest.raises(NarSimError) as caught:
            judge.judge(triples[1:2])
        seen.append(str(caught.value))
    assert "Some echo" in seen[0]
    export_answers(tmp_path, tmp_path / "votes.jsonl", FORMS)
    seen += [caplog.text, *(file.read_text("latin-1") for file in tmp_path.iterdir())]
    assert not [text for text in seen if "SECRET" in text or basic in text]

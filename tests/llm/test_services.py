"""The faults of real services, as their documentation and their users describe them."""

import base64
import json
import os
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from narsim.errors import NarSimError
from narsim.llm.caller import Caller
from tests.servers import HANG_UP, Response, ScriptedServer, completion, error

ONE_CALL = {"mode": "graded", "orders": 1}
ELSEWHERE = "http://judge.invalid/v1"  # only ever handed to the test's own proxy
THINKING = {
    "empty": completion("", "length"),
    "reported": completion('{"reason": "Sto', "length", reasoning_content="Let me see."),
    "inline": completion("<think>Let me see.", "length"),
    "400": error(400, "Could not finish the message because max_tokens or model output limit was reached."),
}


@pytest.fixture
def pauses(monkeypatch):
    taken = []

    async def record(self, seconds, stop):
        taken.append(seconds)

    monkeypatch.setattr(Caller, "_sleep", record)
    return taken


@pytest.fixture
def proxy_variables(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    return monkeypatch.setenv


def fail_once(server, response):
    fair = server.answer
    server.answer = lambda call: fair(call) if call.number else response


@pytest.mark.parametrize("kind", THINKING)
def test_a_model_that_thinks_gets_a_higher_limit_once(make_judge, server, triples, caplog, kind):
    fair = server.answer
    server.answer = lambda call: THINKING[kind] if call.body["max_tokens"] < 2000 else fair(call)
    judgements = make_judge(**ONE_CALL, retries=0, concurrency=4).judge(triples[:10])
    assert [j.text_a_is_closer for j in judgements] == [t.label for t in triples[:10]]
    assert {call.body["max_tokens"] for call in server.requests} == {256, 8192}
    assert len(server.requests) <= 10 + 4
    assert caplog.messages == [
        "gpt-4.1-mini spent judge.max_tokens=256 on thinking, so the limit is now 8,192."
    ]


@pytest.mark.parametrize(("limit", "most_calls"), [(256, 16), (20_000, 8)])
def test_a_model_that_never_stops_thinking_ends_the_run(make_judge, server, triples, limit, most_calls):
    server.answer = lambda call: THINKING["empty"]
    with pytest.raises(NarSimError, match=rf"at {max(limit, 8192):,} tokens; raise judge\.max_tokens"):
        make_judge(fallback=True, max_tokens=limit).judge(triples[:20])
    assert len(server.requests) <= most_calls


def test_one_endless_thought_costs_only_its_triple(make_judge, server, triples):
    server.answer = lambda call: THINKING["empty"] if call.anchor == "Tale 1." else True
    judgements = make_judge(**ONE_CALL, fallback=True, concurrency=1).judge(triples[:3])
    assert ([j is None for j in judgements], len(server.requests)) == ([False, True, False], 4)


@pytest.mark.parametrize("reply", ["Story A.", completion(None, refusal="No."), completion("Well", "length")])
def test_a_run_of_useless_replies_stops_the_spending(make_judge, server, triples, caplog, reply):
    fair, server.answer = server.answer, lambda call: reply
    judge = make_judge(fallback=True, concurrency=1)
    assert judge.judge(triples) == [None] * 40
    assert len(server.requests) == 40 and "40 replies in a row were useless" in caplog.text
    judge.judge(triples)
    assert len(server.requests) == 41
    server.answer = fair
    assert None not in judge.judge(triples[:2])


@pytest.mark.parametrize(
    ("mode", "response", "advice"),
    [
        (
            "votes",
            error(403, "Project p has no access to this model", "model_not_found"),
            "Check judge.model=",
        ),
        ("logprobs", error(403, "You are not allowed to request logprobs"), "judge.mode=votes"),
        ("votes", error(403, "Country, region, or territory not supported"), "If the key is at fault"),
        ("votes", error(401, "This key was revoked"), "key was refused"),
        ("votes", Response({"error": {"code": 402, "message": "Insufficient credits"}}), "credit is used up"),
    ],
)
def test_a_refusal_is_told_in_the_servers_words(make_judge, server, triples, mode, response, advice):
    server.answer = lambda call: response
    with pytest.raises(NarSimError, match=advice) as caught:
        make_judge(mode=mode, fallback=True).judge(triples)
    assert response.body["error"]["message"] in str(caught.value)


def test_the_ends_of_a_key_that_a_server_echoes_are_hidden(make_judge, server, triples, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-proj-QQQQmiddleZZZZ")
    server.answer = lambda call: error(401, "Incorrect API key provided: sk-proj-QQ********ZZZZ. Try another")
    with pytest.raises(NarSimError, match=r"Incorrect API key provided: \*\*\*\.? Try another"):
        make_judge().judge(triples[:1])


RETRY_INFO = [{"error": {"code": 429, "message": "Slow down", "details": [{"retryDelay": "37s"}]}}]


@pytest.mark.parametrize(
    ("response", "pause", "words"),
    [
        (Response(RETRY_INFO, 429), 37, "Slow down"),
        (error(402, "Too much in flight", headers={"Retry-After": 7}), 7, "Too much in flight"),
        (
            Response({"error": {"code": 429, "message": "Busy", "metadata": {"raw": "upstream"}}}),
            0,
            "Busy: upstream",
        ),
        (Response({"choices": [{"error": {"message": "Provider died"}, "message": {}}]}), 0, "Provider died"),
        *[
            (error(429, "Later", headers={"Retry-After": absurd}), 0, "Later")
            for absurd in ("1e999", "nan", "-5", "9" * 30, "Fri, 01 Jan 99999999999999999999 00:00:00 GMT")
        ],
    ],
)
def test_a_passing_limit_is_waited_out(make_judge, server, triples, pauses, caplog, response, pause, words):
    fail_once(server, response)
    assert make_judge(**ONE_CALL).judge(triples[:1])[0].text_a_is_closer
    assert pauses == [pause] and words in caplog.text


def test_geminis_filter_is_a_refusal_and_no_outage(make_judge, server, triples, pauses):
    server.answer = lambda call: Response(
        {"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT"}]}
    )
    with pytest.raises(NarSimError, match=r"line 1: .*filter refused \(PROHIBITED_CONTENT\)"):
        make_judge(**ONE_CALL).judge(triples[:1])
    assert not pauses


@pytest.mark.parametrize(
    "response",
    [error(400, "'response_format' of type 'json_schema' is not supported"), error(500, "json_schema failed"),
     error(422, "Unexpected field")],
)  # fmt: skip
def test_a_rejected_schema_is_dropped_once(make_judge, server, triples, caplog, response):
    server.answer = lambda call: response if "response_format" in call.body else True
    assert None not in make_judge(mode="graded", retries=0, concurrency=2).judge(triples[:5])
    assert len(server.requests) <= 10 + 2
    (warning,) = caplog.messages
    assert "`response_format`" in warning and response.body["error"]["message"] in warning


def test_omitted_parameters_are_never_sent(make_judge, server, triples):
    make_judge(**ONE_CALL, omit=["temperature", "seed", "max_tokens", "response_format"]).judge(triples[:1])
    assert server.requests[0].body.keys() == {"model", "messages", "max_completion_tokens"}


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_this_machine_is_reached_without_the_proxy(make_judge, server, triples, proxy_variables, host):
    with ScriptedServer() as proxy:
        proxy_variables("HTTP_PROXY", proxy.url.removesuffix("/v1"))
        proxy_variables("ALL_PROXY", f"socks5://127.0.0.1:{proxy.server_port}")
        make_judge(**ONE_CALL, base_url=server.url.replace("127.0.0.1", host)).judge(triples[:1])
    assert (len(server.requests), len(proxy.requests)) == (1, 0)


def test_another_host_is_reached_through_the_proxy(make_judge, server, triples, proxy_variables):
    proxy_variables("HTTP_PROXY", f"http://me:SECRET@127.0.0.1:{server.server_port}")
    make_judge(**ONE_CALL, base_url=ELSEWHERE).judge(triples[:1])
    (call,) = server.requests
    assert call.path == f"{ELSEWHERE}/chat/completions"
    assert call.headers["Proxy-Authorization"] == f"Basic {base64.b64encode(b'me:SECRET').decode()}"


@pytest.mark.parametrize(
    ("scheme", "response"),
    [("http", HANG_UP), ("http", Response(b"Who is me:SECRET?", 407)), ("http", Response(b"Blocked", 403)),
     ("socks", None), ("socks4", None)],
)  # fmt: skip
def test_a_proxys_failure_is_named(make_judge, server, triples, proxy_variables, scheme, response):
    proxy_variables("ALL_PROXY", f"{scheme}://me:SECRET@127.0.0.1:{server.server_port}")
    server.answer = lambda call: response
    with pytest.raises(NarSimError, match=f"through the proxy 127.0.0.1:{server.server_port}") as caught:
        make_judge(**ONE_CALL, base_url=ELSEWHERE, retries=0).judge(triples[:1])
    assert "SECRET" not in str(caught.value)


def test_calls_from_several_threads_run_together_within_one_limit(make_judge, server, triples):
    together, fair = threading.Barrier(3, timeout=30), server.answer
    server.answer = lambda call: (together.wait(), fair(call))[1]
    judge = make_judge(**ONE_CALL, concurrency=3, retries=0)
    with ThreadPoolExecutor(6) as threads:
        judgements = list(threads.map(lambda triple: judge.judge([triple])[0], triples[:6]))
    assert [j.text_a_is_closer for j in judgements] == [t.label for t in triples[:6]]
    assert (server.peak, judge.usage.calls) == (3, 6)


def test_one_threads_failure_spares_the_others(make_judge, server, triples):
    together = threading.Barrier(2, timeout=30)
    server.answer = lambda call: (together.wait(), json.dumps({}) if call.anchor == "Tale 0." else True)[1]
    judge = make_judge(**ONE_CALL, retries=0)
    with ThreadPoolExecutor(2) as threads:
        failed, fine = (threads.submit(judge.judge, [triple]) for triple in triples[:2])
    assert isinstance(failed.exception(), NarSimError) and fine.result()[0]

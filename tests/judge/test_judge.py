import asyncio
import json
import threading
from collections import Counter
from dataclasses import replace

import pytest

from narsim.errors import NarSimError
from narsim.judge.settings import MODES, margin_names
from narsim.llm.cost import Estimate
from narsim.llm.store import count_answers
from tests.servers import first_token


@pytest.mark.parametrize(("mode", "calls"), [("votes", 6), ("logprobs", 2), ("aspects", 6)])
def test_a_fair_judge_is_followed_and_paid_once(make_judge, server, triples, mode, calls):
    judge = make_judge(mode=mode)
    judgements = judge.judge(triples[:4])
    for triple, judgement in zip(triples, judgements, strict=False):
        assert judgement.text_a_is_closer == triple.label == (judgement.probability > 0.5)
        assert tuple(judgement.margins) == margin_names(mode)
        assert all(0.7 < (m if triple.label else -m) <= 1 for m in judgement.margins.values())
        assert json.loads(json.dumps(judgement.votes)) == judgement.votes
    assert (judge.usage.calls, judge.usage.tokens, judge.usage.failures) == (4 * calls, 440 * calls, 0)
    again = make_judge(mode=mode)
    assert again.judge(triples[:4]) == judgements
    assert (len(server.requests), again.usage.calls, again.usage.reused) == (4 * calls, 0, 4 * calls)


def test_the_requests_are_the_papers(make_judge, server, triples):
    server.answer = lambda call: True  # always the first, so the orders cancel
    (judgement,) = make_judge().judge(triples[:1])
    asked = Counter((call.first, call.second, call.body["temperature"]) for call in server.requests)
    _, a, b = triples[0].stories
    assert asked == {(a, b, 0.3): 3, (b, a, 0.3): 3, (a, b, 0.4): 3}
    assert {call.body["model"] for call in server.requests} == {"gpt-4.1-mini"}
    assert len({call.body["seed"] for call in server.requests}) == 9
    assert judgement.votes == {"forward": [True] * 3, "swapped": [False] * 3, "extra": [True] * 3}
    assert (judgement.text_a_is_closer, judgement.probability) == (True, 7 / 11)


def test_the_position_bias_ablation_takes_one_call_in_each_order(make_judge, server, triples):
    server.answer = lambda call: False
    judgements = make_judge(prompt="naive", votes=1, extra_votes=0, early_stop=True).judge(triples[:5])
    assert [j.votes for j in judgements] == [{"forward": [False], "swapped": [True], "extra": []}] * 5
    assert len(server.requests) == 10
    assert "outcome" not in server.requests[0].prompt


def test_log_probabilities_cancel_a_position_bias(make_judge, server, triples):
    server.answer = lambda call: (
        first_token(A=0.9, B=0.1) if "close" in call.first else first_token(A=0.7, B=0.3)
    )
    (judgement,) = make_judge(mode="logprobs").judge(triples[1:2])
    assert judgement.margins == pytest.approx({"vote_forward": 0.4, "vote_swapped": -0.8})
    assert not judgement.text_a_is_closer
    assert [call.body["max_tokens"] for call in server.requests] == [1, 1]


def test_each_aspect_has_its_own_margin(make_judge, server, triples):
    server.answer = lambda call: {"theme": "tie", "course": "A", "outcome": "BA"["close" in call.first]}
    (judgement,) = make_judge(mode="aspects").judge(triples[:1])
    assert judgement.margins == {"judge_theme": 0, "judge_course": 0, "judge_outcome": 1}
    assert judgement.votes["theme"] == {"forward": [None] * 3, "swapped": [None] * 3}


def test_a_full_run_reuses_the_votes_of_an_early_stop(make_judge, server, triples):
    make_judge(early_stop=True).judge(triples[:3])
    assert len(server.requests) == 12
    make_judge().judge(triples[:3])
    assert len(server.requests) == 18


def test_identical_requests_in_a_batch_are_bought_once(make_judge, server, triples):
    judgements = make_judge().judge([triples[0], triples[0].swapped(), replace(triples[0], id=2)])
    assert [judgement.text_a_is_closer for judgement in judgements] == [True, False, True]
    assert len(server.requests) == 6


@pytest.mark.parametrize(
    ("change", "calls"),
    [({"model": "other"}, 6), ({"prompt": "naive"}, 6), ({"temperature": 1}, 6), ({"mode": "aspects"}, 6),
     ({"votes": 4}, 2), ({"max_tokens": 999, "timeout": 5, "concurrency": 1}, 0)],
)  # fmt: skip
def test_a_vote_is_bought_again_only_when_it_could_differ(make_judge, triples, change, calls):
    make_judge().judge(triples[:1])
    judge = make_judge(**change)
    judge.judge(triples[:1])
    assert judge.usage.calls == calls


def test_the_endpoint_is_part_of_the_key(make_judge, server, triples):
    make_judge().judge(triples[:1])
    assert make_judge(base_url=server.url + "/").estimate(triples[:1]).max_calls == 0
    assert make_judge(base_url=server.url + "/other").estimate(triples[:1]).min_calls == 6


def test_requests_fill_the_connections_and_no_more(make_judge, server, triples):
    together, fair = threading.Barrier(4, timeout=30), server.answer
    server.answer = lambda call: (together.wait(), fair(call))[1]
    make_judge(concurrency=4, votes=2).judge(triples[:6])
    assert server.peak == 4


def test_max_calls_is_a_hard_stop_over_all_batches(make_judge, server, triples, tmp_path):
    judge = make_judge(max_calls=10)
    judge.judge(triples[:1])
    with pytest.raises(NarSimError, match=r"in, line \d+: .*judge.max_calls=10"):
        judge.judge(triples[1:])
    assert len(server.requests) == count_answers(tmp_path) == 10


def test_a_spent_budget_can_fall_back(make_judge, triples):
    judge = make_judge(max_calls=20, fallback=True)
    assert [j is not None for j in judge.judge(triples)] == [True] * 3 + [False] * 37
    assert str(judge.usage) == (
        "Judge: 20 calls, 2,200 tokens (2,000 in, 200 out), 0 failures, 0 answers reused. "
        "Triples left to the ranker: 37."
    )


@pytest.mark.parametrize("early_stop", [False, True])
@pytest.mark.parametrize("mode", MODES)
def test_the_estimate_is_met_by_a_fair_judge_and_bounds_a_biased_one(
    make_judge, server, triples, mode, early_stop
):
    judge = make_judge(mode=mode, early_stop=early_stop)
    fair, biased = judge.estimate(triples[:2] * 2), judge.estimate(triples[2:4])
    assert not server.requests
    judge.judge(triples[:2])
    assert len(server.requests) == fair.min_calls
    server.answer = lambda call: True
    judge.judge(triples[2:4])
    assert biased.min_calls <= len(server.requests) - fair.min_calls <= biased.max_calls
    assert judge.estimate(triples[:4]) == Estimate(stored=len(server.requests))


def test_a_dry_run_writes_nothing_and_estimates_add(make_judge, triples, tmp_path):
    judge = make_judge()
    total = judge.estimate(triples[:1]) + judge.estimate(triples[1:3])
    assert total == judge.estimate(triples[:3])
    assert str(total).startswith("Judge: expect 18 to 27 calls and about 4,")
    assert not list(tmp_path.iterdir())


def test_it_works_inside_a_running_loop_and_from_threads(make_judge, triples):
    judge = make_judge()

    async def notebook():
        threads = await asyncio.gather(*(asyncio.to_thread(judge.judge, triples[:2]) for _ in range(2)))
        return [*threads, judge.judge(triples[:2])]

    assert [[j.text_a_is_closer for j in run] for run in asyncio.run(notebook())] == [[True, False]] * 3
    assert judge.usage.calls == 12

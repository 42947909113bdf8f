import json
import math
import random

import pytest

from narsim.judge.grades import GRADED, mirrored
from narsim.llm.chat import Reply
from narsim.llm.faults import BadReply
from tests.servers import graded

GOOD = json.dumps(graded(71))


def reply(reason, a, b, probability):
    a, b = (dict(zip(("theme", "course", "outcome"), grades, strict=True)) for grades in (a, b))
    return {"reason": reason, "a": a, "b": b, "probability_a": probability}


def erratic(call):
    draw = random.Random(call.prompt)
    return reply("Story A fits.", *(draw.choices(range(10), k=3) for _ in "ab"), draw.choice([3, 50, 50, 71]))


def test_both_orders_are_averaged(make_judge, server, triples):
    forward, swapped = (
        reply("Story A ends alike.", (6, 4, 2), (3, 3, 5), 80),
        reply("B fits.", (4, 2, 5), (7, 4, 1), 50),
    )
    server.answer = lambda call: forward if "close" in call.first else swapped
    (judgement,) = make_judge(mode="graded").judge(triples[:1])
    assert judgement.margins == pytest.approx(
        {
            "judge_log_odds": math.log(2),
            "judge_theme": 3 / 9,
            "judge_course": 1.5 / 9,
            "judge_outcome": -3.5 / 9,
        }
    )
    assert judgement.probability == pytest.approx(2 / 3)
    mean = reply("Story A ends alike.", (6.5, 4, 1.5), (3.5, 2.5, 5), 66.7)
    assert judgement.votes == mean | {
        "forward": forward,
        "swapped": reply("A fits.", (7, 4, 1), (4, 2, 5), 50),
    }
    assert (judgement.reason, judgement.grades) == (mean["reason"], {"a": mean["a"], "b": mean["b"]})


@pytest.mark.parametrize("orders", [1, 2])
def test_a_swap_flips_everything_exactly_and_costs_nothing(make_judge, server, triples, orders):
    server.answer = erratic
    judge = make_judge(mode="graded", orders=orders)
    for one, other in zip(judge.judge(triples), judge.judge([t.swapped() for t in triples]), strict=True):
        assert one.margins == {name: -margin for name, margin in other.margins.items()}
        assert one.text_a_is_closer != other.text_a_is_closer
        assert one.probability + other.probability == pytest.approx(1)
    assert len(server.requests) == 40 * orders


def test_one_order_is_either_and_its_reason_names_the_readers_candidate(make_judge, server, triples):
    judgements = make_judge(mode="graded", orders=1).judge(triples)
    assert 10 < sum("swapped" in judgement.votes for judgement in judgements) < 30
    assert [j.reason for j in judgements] == [f"Story {'BA'[t.label]} ends alike." for t in triples]
    make_judge(mode="graded").judge(triples)
    assert len(server.requests) == 80


@pytest.mark.parametrize(
    ("reason", "expected"),
    [
        (
            "Story A's ending fits; story B, an ABBA tale, does not.",
            "Story B's ending fits; story A, an ABBA tale, does not.",
        ),
        ("A shares a downfall that B lacks.", "B shares a downfall that A lacks."),
        ("A downfall links B to it.", "With the letters A and B exchanged: A downfall links B to it."),
        (
            "A downfall links story B to it, unlike story A.",
            "A downfall links story A to it, unlike story B.",
        ),
        ("Both fall, but story b falls harder.", "Both fall, but story a falls harder."),
    ],
)
def test_a_mirrored_reason_never_misleads(reason, expected):
    assert mirrored(graded(71) | {"reason": reason})["reason"] == expected


def test_the_request_asks_for_the_schema_at_temperature_zero(make_judge, server, triples):
    make_judge(mode="graded").judge(triples[:1])
    body = server.requests[0].body
    schema = body["response_format"]["json_schema"]["schema"]
    assert (body["temperature"], body["max_tokens"]) == (0, 256)
    assert schema["required"] == ["reason", "a", "b", "probability_a"] and not schema["additionalProperties"]
    assert schema["properties"]["b"]["properties"]["course"] == {
        "type": "integer",
        "minimum": 0,
        "maximum": 9,
    }
    make_judge().judge(triples[:1])
    assert "response_format" not in server.requests[-1].body


@pytest.mark.parametrize(
    "text",
    [f"```json\n{GOOD}\n```", f"<think>{json.dumps(graded(5))}</think>{GOOD}", GOOD + GOOD,
     GOOD.replace("{", '{"note": "I cannot be sure", ', 1), GOOD.replace("A ends", "A\\n\\u001b ends")],
)  # fmt: skip
def test_grades_are_found(text):
    assert GRADED.read(Reply(text)) == graded(71)


@pytest.mark.parametrize(
    "text",
    [*(GOOD.replace("71", bad) for bad in ("0", "100", "0.71", "true", "null", "NaN", '"high"', "9" * 5000)),
     GOOD.replace(": 9", ": 10"), GOOD.replace('"course": 9, ', ""), GOOD[:-1], GOOD + json.dumps(graded(5)),
     GOOD.replace("71", '71, "probability_a": 5'), '{"a":' * 300 + "1" + "}" * 300, "I'm sorry."],
)  # fmt: skip
def test_anything_else_is_no_answer(text):
    with pytest.raises(BadReply):
        GRADED.read(Reply(text))

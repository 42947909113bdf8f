import math
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from narsim.judge.replies import FORMS
from narsim.llm.chat import Reply
from narsim.llm.faults import BadReply

YES, NO = '{"text_a_is_closer": true}', '{"text_a_is_closer": false}'


@pytest.mark.parametrize(
    "text",
    [
        NO,
        f"```json\n{NO}\n```",
        f"Here it is:\n{NO}\nHope that helps.",
        f"<think>Perhaps {YES}? I cannot tell yet.</think>\n{NO}",
        f"Perhaps {YES}?</think>{NO}",
        f"[THINK]{YES}[/THINK]{NO}",
        f"{NO}\n{NO}",
        '{\n  "why": "a {brace} and true",\n  "text_a_is_closer":false\n}',
    ],
)
def test_a_vote_is_found(text):
    assert FORMS["votes"].read(Reply(text)) == (-1,)


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (Reply(" \n"), "empty"),
        (Reply(f"<think>{YES}</think>"), "empty"),
        (Reply(f"<think>So {YES}"), "cut off"),
        (Reply(YES, finish_reason="length"), "cut off"),
        (Reply(YES, finish_reason="content_filter"), "refused"),
        (Reply(YES, refused=True), "refused"),
        (Reply(f"I’m sorry, but {YES} is not something to say of such a story."), "refused"),
        (Reply(f"{YES} or {NO}"), "ambiguous"),
        (Reply('{"text_a_is_closer": true, "text_a_is_closer": false}'), "ambiguous"),
        (Reply(YES + ' No, wait: {"text_a_is_closer": fal'), "not the JSON"),
        # Found by fuzzing: a second answer in another spelling, and an answer inside a broken object.
        (Reply(YES + "{text_a_is_closer: false}"), "ambiguous"),
        (Reply(YES + "{“text_a_is_closer”: false}"), "ambiguous"),
        (Reply(YES + "text_a_is_closer = false"), "ambiguous"),
        (Reply(YES + NO.replace("text_a_is_closer", "TEXT_A_IS_CLOSER")), "ambiguous"),
        (Reply(YES + '{"text_b_is_closer": true}'), "ambiguous"),
        (Reply('{"example": ' + YES), "not the JSON"),
        (Reply('{"example": "' + YES), "not the JSON"),
        (Reply(YES + " I mean {'text_a_is_closer': False}"), "ambiguous"),
        (Reply('{"text_a_is_closer": true/false}'), "not the JSON"),
        (Reply('{"text_a_is_closer": "false"}'), "not the JSON"),
        (Reply('{"text_a_is_closer": 1}'), "not the JSON"),
        (Reply('{"text_a_is_closer": null}'), "not the JSON"),
        (Reply('{"text_b_is_closer": true}'), "not the JSON"),
        (Reply(f'{{"example": {YES}}}'), "not the JSON"),
        (Reply("true"), "not the JSON"),
        (Reply('{"a":' * 1500), "not the JSON"),
        (Reply('{"text_a_is_closer": ' + "1" * 5000 + "}"), "not the JSON"),
    ],
)
def test_anything_else_is_no_vote(reply, reason):
    with pytest.raises(BadReply, match=reason):
        FORMS["votes"].read(reply)


def test_aspects_need_all_three():
    assert FORMS["aspects"].read(Reply('{"outcome": "b", "theme": "A", "course": "Tie"}')) == (1, 0, -1)
    for text in ('{"theme": "A", "course": "A"}', '{"theme": "A", "course": "A or B", "outcome": "A"}'):
        with pytest.raises(BadReply):
            FORMS["aspects"].read(Reply(text))


def test_the_spellings_of_a_letter_add_up():
    tokens = [(token, math.log(p)) for token, p in [("A", 0.4), (" A", 0.2), ("B", 0.2), ("a", 0.1)]]
    assert FORMS["logprobs"].read(Reply(first_token=tokens)) == pytest.approx((0.5,))


@pytest.mark.parametrize("tokens", [(), (("<think>", -0.01), ("A", -6)), (("A", math.nan), ("B", -0.1))])
def test_a_first_token_that_is_no_letter_is_no_vote(tokens):
    with pytest.raises(BadReply):
        FORMS["logprobs"].read(Reply(first_token=tokens))


PIECES = [
    YES,
    NO,
    YES[:-1],
    NO[:-3],
    "<think>",
    "</think>",
    "```",
    '{"x": ',
    *'{}[]",:\\ \n',
    "true",
    "\ud800",
]


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_a_vote_is_never_contradicted_by_its_reply(text):
    with suppress(BadReply):
        answer, said = FORMS["votes"].read(Reply(text)), text.split("</think>")[-1]
        assert FORMS["votes"].is_answer(answer)
        assert (YES[:-1] in said, NO[:-3] in said) == (answer == (1,), answer == (-1,))

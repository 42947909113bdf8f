"""The form of each mode's reply, and how it becomes a vote. When in doubt, it is not a vote."""

import math
import re
from collections.abc import Callable
from functools import partial
from typing import Any

from narsim.judge.grades import GRADED
from narsim.judge.prompts import KEY
from narsim.judge.settings import ASPECTS
from narsim.llm.chat import Form, Reply
from narsim.llm.faults import BadReply
from narsim.llm.replies import AMBIGUOUS, NOT_THE_JSON, REFUSAL, check_not_refused, final_text, json_objects

# From -1 to 1, positive for the candidate shown first: one number, or one for each aspect.
Leans = tuple[float, ...]

CHOICES = {"a": 1.0, "b": -1.0, "tie": 0.0}
EXAMPLES = {
    "votes": {"story B is closer": f'{{"{KEY}": false}}', "story A is closer": f'{{"{KEY}": true}}'},
    "logprobs": {"story B is closer": "B", "story A is closer": "A"},
    "aspects": {
        "B has the closer theme and A the closer course": '{"theme": "B", "course": "A", "outcome": "tie"}',
        "A has the closer theme and B the closer outcome": '{"theme": "A", "course": "tie", "outcome": "B"}',
    },
}


def _read_fields(names: tuple[str, ...], reply: Reply) -> Leans:
    text = final_text(reply)
    if REFUSAL.search(text):
        raise BadReply("the model refused")
    fields = [field for found in json_objects(text, list) for field in found]  # repeated names included
    return tuple(_sole_value(name, fields, text) for name in names)


def _sole_value(name: str, fields: list[tuple[str, Any]], text: str) -> float:
    values = [_lean(name, value) for field, value in fields if field == name]
    if not values or values[0] is None:
        raise BadReply(NOT_THE_JSON)
    # A mention outside those fields is a second answer that is nested or malformed.
    mention = r"_closer\W*(?:[:=]|true|false)" if name == KEY else rf"""{name}\\?["'“”]\s*:"""
    mentions = re.findall(mention, text, re.IGNORECASE)
    if len(set(values)) > 1 or len(mentions) > len(values):
        raise BadReply(AMBIGUOUS)
    return values[0]


def _lean(name: str, value: object) -> float | None:
    if name == KEY:
        return (1.0 if value else -1.0) if isinstance(value, bool) else None
    return CHOICES.get(value.strip().lower()) if isinstance(value, str) else None


def _read_letter(reply: Reply) -> Leans:
    check_not_refused(reply)
    mass = {"A": 0.0, "B": 0.0}
    for token, logprob in reply.first_token:
        if (letter := token.strip(" \n\"'*(▁Ġ")) in mass:
            mass[letter] += math.exp(min(logprob, 0))
    total = mass["A"] + mass["B"]
    if not total >= 0.5:
        raise BadReply("the reply did not start with A or B (a model that thinks needs judge.mode=votes)")
    return ((mass["A"] - mass["B"]) / total,)


def _are_leans(count: int, allowed: Callable[[float], bool], answer: object) -> bool:
    if not isinstance(answer, list | tuple) or len(answer) != count:
        return False
    return all(type(value) in (int, float) and allowed(value) for value in answer)


def _choice_form(mode: str, names: tuple[str, ...], values: dict[Any, float], tokens: int) -> Form:
    """Servers get no schema, as in the paper."""
    schema = {"type": "object", "properties": {name: {"enum": list(values)} for name in names}}
    read = partial(_read_fields, names)
    is_answer = partial(_are_leans, len(names), lambda lean: lean in values.values())
    return Form(mode, read, is_answer, EXAMPLES[mode], tokens, schema=schema, send_schema=False, format=1)


_is_lean = partial(_are_leans, 1, lambda lean: -1 <= lean <= 1)
FORMS = {
    "votes": _choice_form("votes", (KEY,), {True: 1, False: -1}, 10),
    "logprobs": Form(
        "logprobs", _read_letter, _is_lean, EXAMPLES["logprobs"], 1, letters=("A", "B"), format=1
    ),
    "aspects": _choice_form("aspects", ASPECTS, {"A": 1, "B": -1, "tie": 0}, 20),
    "graded": GRADED,
}

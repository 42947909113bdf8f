"""Turn a reply into a vote, or refuse to. When in doubt, it is not a vote."""

import json
import math
import re
from collections.abc import Iterator
from typing import Any

from narsim.judge.chat import BadReply, Reply
from narsim.judge.prompts import KEY
from narsim.judge.settings import ASPECTS

# From -1 to 1, positive for the candidate shown first: one number, or one for each aspect.
Answer = tuple[float, ...]

THINKING_ENDS = re.compile(r"</think(?:ing)?>|\[/think\]", re.IGNORECASE)
THINKING_STARTS = re.compile(r"<think(?:ing)?>|\[think\]", re.IGNORECASE)
REFUSAL = re.compile(r"\bI(?: cannot| can['’]t| won['’]t| will not|(?: am|['’]m) (?:sorry|unable))\b")
CHOICES = {"a": 1.0, "b": -1.0, "tie": 0.0}


def read_answer(mode: str, reply: Reply) -> Answer:
    """Raises BadReply for an empty, refused, cut-off or ambiguous reply."""
    if reply.refused or reply.finish_reason == "content_filter":
        raise BadReply("the model or its content filter refused")
    if mode == "logprobs":
        return (_first_token(reply),)
    text = THINKING_ENDS.split(reply.text)[-1]
    if reply.finish_reason == "length" or THINKING_STARTS.search(text):
        raise BadReply("the reply was cut off (a model that thinks needs a larger judge.max_tokens)")
    if not text.strip():
        raise BadReply("the reply was empty")
    if REFUSAL.search(text):
        raise BadReply("the model refused")
    fields = list(_fields(text))
    return tuple(_sole_value(name, fields, text) for name in (ASPECTS if mode == "aspects" else (KEY,)))


def is_answer(mode: object, answer: object) -> bool:
    """Whether `read_answer` could have given this."""
    if not isinstance(answer, list | tuple) or any(type(value) not in (int, float) for value in answer):
        return False
    if mode == "aspects":
        return len(answer) == len(ASPECTS) and all(value in CHOICES.values() for value in answer)
    if mode == "logprobs":
        return len(answer) == 1 and -1 <= answer[0] <= 1
    return mode == "votes" and len(answer) == 1 and answer[0] in (-1, 1)


def _fields(text: str) -> Iterator[tuple[str, Any]]:
    """The fields of every outermost JSON object in the text, repeated names included."""
    decoder, end = json.JSONDecoder(object_pairs_hook=list), 0
    for start in re.finditer(r'\{\s*"', text):
        if start.start() >= end:
            try:
                pairs, end = decoder.raw_decode(text, start.start())
            except (ValueError, RecursionError):
                raise BadReply("the reply was not the JSON that was asked for") from None
            yield from pairs


def _sole_value(name: str, fields: list[tuple[str, Any]], text: str) -> float:
    values = [_lean(name, value) for field, value in fields if field == name]
    if not values or values[0] is None:
        raise BadReply("the reply was not the JSON that was asked for")
    # A mention outside those fields is a second answer that is nested or malformed.
    mention = r"_closer\W*(?:[:=]|true|false)" if name == KEY else rf"""{name}\\?["'“”]\s*:"""
    mentions = re.findall(mention, text, re.IGNORECASE)
    if len(set(values)) > 1 or len(mentions) > len(values):
        raise BadReply("the reply was ambiguous")
    return values[0]


def _lean(name: str, value: object) -> float | None:
    if name == KEY:
        return (1.0 if value else -1.0) if isinstance(value, bool) else None
    return CHOICES.get(value.strip().lower()) if isinstance(value, str) else None


def _first_token(reply: Reply) -> float:
    mass = {"A": 0.0, "B": 0.0}
    for token, logprob in reply.first_token:
        if (letter := token.strip(" \n\"'*(▁Ġ")) in mass:
            mass[letter] += math.exp(min(logprob, 0))
    total = mass["A"] + mass["B"]
    if not total >= 0.5:
        raise BadReply("the reply did not start with A or B (a model that thinks needs judge.mode=votes)")
    return (mass["A"] - mass["B"]) / total

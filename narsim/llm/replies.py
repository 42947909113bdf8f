"""Find the JSON in a reply, or refuse to. When in doubt, it is not an answer."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from pydantic import BaseModel, ValidationError

from narsim.llm.chat import Answer, Form, Reply
from narsim.llm.faults import BadReply, StillThinking

THINKING_ENDS = re.compile(r"</think(?:ing)?>|\[/think\]", re.IGNORECASE)
THINKING_STARTS = re.compile(r"<think(?:ing)?>|\[think\]", re.IGNORECASE)
REFUSAL = re.compile(r"\bI(?: cannot| can['’]t| won['’]t| will not|(?: am|['’]m) (?:sorry|unable))\b")
NOT_THE_JSON = "the reply was not the JSON that was asked for"
AMBIGUOUS = "the reply was ambiguous"


def json_form(
    name: str, shape: type[BaseModel], examples: Mapping[str, Any], expected_tokens: int, least_tokens: int
) -> Form:
    """The form of a reply that is one JSON object with the fields of `shape`. Other fields are dropped."""

    def validated(data: Any) -> Answer:
        return shape.model_validate_json(json.dumps(data), strict=True).model_dump(mode="json")

    def read(reply: Reply) -> Answer:
        text = final_text(reply)
        try:
            answers = [validated(found) for found in json_objects(text, _unrepeated)]
        except ValidationError as error:
            field = ".".join(map(str, error.errors()[0]["loc"]))
            raise BadReply(f"{NOT_THE_JSON}: `{field}` is missing or wrong") from None
        if not answers:
            raise BadReply("the model refused" if REFUSAL.search(text) else NOT_THE_JSON)
        if any(answer != answers[0] for answer in answers):
            raise BadReply(AMBIGUOUS)
        return answers[0]

    def is_answer(data: Any) -> bool:
        try:
            return validated(data) == data
        except ValidationError:
            return False

    schema = shape.model_json_schema()
    replies = {case: json.dumps(validated(answer)) for case, answer in examples.items()}
    plain = _plain(schema, schema.get("$defs", {}))
    return Form(name, read, is_answer, replies, expected_tokens, least_tokens, plain)


def check_not_refused(reply: Reply) -> None:
    if reply.refused or reply.finish_reason.startswith("content_filter"):
        why = re.fullmatch(r"content_filter: (\w{1,40})", reply.finish_reason)
        raise BadReply("the model or its content filter refused" + (f" ({why[1]})" if why else ""))


def final_text(reply: Reply) -> str:
    """What the model said after any thinking. Raises BadReply if that is refused, cut off or empty."""
    check_not_refused(reply)
    *thinking, text = THINKING_ENDS.split(reply.text)
    if reply.finish_reason == "length":
        if reply.thought or thinking or THINKING_STARTS.search(text) or not text.strip():
            raise StillThinking
        raise BadReply("the reply was cut off (a model that thinks needs a larger judge.max_tokens)")
    if THINKING_STARTS.search(text):
        raise StillThinking
    if not text.strip():
        raise BadReply("the reply was empty")
    return text


def json_objects(text: str, build: Callable[[list[tuple[str, Any]]], Any]) -> Iterator[Any]:
    """Every outermost JSON object in the text, built from its fields."""
    decoder, end = json.JSONDecoder(object_pairs_hook=build), 0
    for start in re.finditer(r'\{\s*"', text):
        if start.start() >= end:
            try:
                found, end = decoder.raw_decode(text, start.start())
            except (ValueError, RecursionError):
                raise BadReply(NOT_THE_JSON) from None
            yield found


def one_line(text: str) -> str:
    """A model's or a server's words, safe to print."""
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())


def _unrepeated(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(unique := dict(fields)) < len(fields):
        raise BadReply(AMBIGUOUS)
    return unique


def _plain(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    """The part of JSON Schema that servers agree on: no references, every field required and no other."""
    if "$ref" in schema:
        return _plain(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    kept = ("type", "enum", "minimum", "maximum", "minItems", "maxItems")
    plain = {key: schema[key] for key in kept if key in schema}
    if "items" in schema:
        plain["items"] = _plain(schema["items"], definitions)
    if "properties" in schema:
        fields = {name: _plain(field, definitions) for name, field in schema["properties"].items()}
        plain |= {"properties": fields, "required": list(fields), "additionalProperties": False}
    return plain

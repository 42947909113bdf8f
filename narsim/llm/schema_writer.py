"""Have a model fill in a JSON schema: it chooses among listed values, and writes strings freely."""

import json
import math
import random
import re
from collections.abc import Mapping, Sequence
from typing import Any

from narsim.llm.chat import Attempt
from narsim.llm.next_token import NextToken, fork

Schema = Mapping[str, Any]
STRING_ENDS = re.compile(r'["\n]')
LONGEST_ARRAY = 20  # items


class SchemaWriter:
    """Writes one reply. A value is written with the text that follows it, which tells 1 from 10."""

    def __init__(self, model: NextToken, prompt: str, attempt: Attempt) -> None:
        self.chosen_tokens = 0
        self._model, self._prompt, self._request = model, prompt, attempt.request
        self._random, self._text = random.Random(attempt.seed), ""

    def reply(self) -> str:
        self._value(self._request.form.schema or {"type": "string"}, "")
        return self._text

    def _value(self, schema: Schema, then: str) -> None:
        if values := _listed(schema):
            self._choose([value + then for value in values])
        elif schema["type"] == "object":
            self._text += "{"
            for number, (name, field) in enumerate(schema["properties"].items(), 1):
                self._text += f"{json.dumps(name)}: "
                self._value(field, ", " if number < len(schema["properties"]) else "}" + then)
        elif schema["type"] == "array":
            self._array(schema, "]" + then)
        elif schema["type"] == "string":
            self._string(then)
        else:
            raise TypeError(f"The in-process back end cannot write {schema}.")

    def _array(self, schema: Schema, end: str) -> None:
        """At least one item, and no listed value twice."""
        unused = _listed(schema["items"])
        most = min(schema.get("maxItems", LONGEST_ARRAY), len(unused) or LONGEST_ARRAY)
        self._text += "["
        for count in range(1, most + 1):
            endings = [", "] * (count < most) + [end] * (count >= min(schema.get("minItems", 1), most))
            if unused:
                choice = self._choose([value + ending for value in unused for ending in endings])
                del unused[choice // len(endings)]
            else:
                self._value(schema["items"], "")
                choice = self._choose(endings)
            if endings[choice % len(endings)] == end:
                return

    def _string(self, then: str) -> None:
        """It is never empty, and no longer than a whole reply is expected to be."""
        (tokens,) = self._model.encode([f'{self._prompt}{self._text}"'])
        opening, start, said = self._model.decode(tokens[-1:]), len(tokens) - 1, ""
        for _ in range(self._request.form.expected_tokens):
            options = self._model.likeliest(tokens)
            if not said.strip():
                wordy = {t: x for t, x in options.items() if not STRING_ENDS.search(self._model.decode([t]))}
                options = wordy or options
            tokens += (list(options)[self._sample(list(options.values()))],)
            said, *ended = STRING_ENDS.split(self._model.decode(tokens[start:]).removeprefix(opening))
            if ended:
                break
        self._text += json.dumps(said.strip().rstrip("\\"), ensure_ascii=False) + then

    def _choose(self, texts: Sequence[str]) -> int:
        """Write one of the texts, token by token wherever those still possible differ."""
        rows = dict(enumerate(self._model.encode([self._prompt + self._text + text for text in texts])))
        while len(rows) > 1:
            at = fork(left := list(rows.values()))
            options = tuple(dict.fromkeys(row[at] for row in left))
            token = options[self._sample(self._model.among(left[0][:at], options))]
            rows = {number: row for number, row in rows.items() if row[at] == token}
        (choice,) = rows
        self._text += texts[choice]
        return choice

    def _sample(self, logits: list[float]) -> int:
        self.chosen_tokens += 1
        temperature = max(self._request.temperature, 1e-9)
        weights = [math.exp((logit - max(logits)) / temperature) for logit in logits]
        return self._random.choices(range(len(weights)), weights)[0]


def _listed(schema: Schema) -> list[str]:
    """As JSON, the values of an enum, a boolean or a bounded integer."""
    values = schema.get("enum", [True, False] if schema.get("type") == "boolean" else [])
    if not values and schema.get("type") == "integer":
        values = range(schema["minimum"], schema["maximum"] + 1)
    return [json.dumps(value, ensure_ascii=False) for value in values]

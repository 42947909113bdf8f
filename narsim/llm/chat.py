"""What is asked of a model, and what comes back."""

import hashlib
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Protocol

Answer = Any  # what a form reads from a reply: plain JSON data, and never None
Messages = list[dict[str, str]]

THINKING_TOKENS = 8192  # the limit that a model gets once it has spent a lower one on thinking


@dataclass(frozen=True)
class Reply:
    text: str = ""
    finish_reason: str = "stop"
    refused: bool = False
    thought: bool = False  # the server reports thinking that is not in `text`
    first_token: tuple[tuple[str, float], ...] = ()  # its likeliest values, with log-probabilities
    prompt_tokens: int = 0
    reply_tokens: int = 0


@dataclass(frozen=True)
class Form:
    """A kind of answer: what the reply must look like, and how to read it. See also `json_form`."""

    name: str  # up to eight small letters; part of every key
    read: Callable[[Reply], Answer]  # raises BadReply
    is_answer: Callable[[Any], bool]  # whether `read` could have given this
    examples: Mapping[str, str]  # for a retry: cases, each with its reply
    expected_tokens: int  # of a reply, for estimates
    least_tokens: int = 1  # a lower `max_tokens` gives way to this
    schema: Mapping[str, Any] | None = None  # of a reply in JSON
    send_schema: bool = True  # ask servers to keep to it
    letters: tuple[str, ...] = ()  # of a one-token reply, which is read from its log-probabilities
    format: int = 2  # the version of its stored answers


class Source(NamedTuple):
    """Who answers."""

    endpoint: str
    model: str
    revision: str


@dataclass(frozen=True)
class Request:
    """One answer to ask for. `index` tells apart samples of the same question."""

    source: Source
    form: Form
    messages: Messages  # the instructions, then the question
    temperature: float
    index: int

    @cached_property
    def key(self) -> str:
        """The answer's name in the store."""
        return digest(self.source, self.form.name, self.messages, float(self.temperature), self.index)


@dataclass(frozen=True)
class Attempt:
    """One try at a request."""

    request: Request
    max_tokens: int
    number: int = 0  # how many tries before it gave nothing usable
    rehearsed: bool = False

    @property
    def seed(self) -> int:
        """Different for every sample and every try, or a seeded server would repeat itself."""
        return int(digest(self.request.messages, self.request.index, self.number), 16) % 2**31

    @property
    def messages(self) -> Messages:
        """With a rehearsal of the reply's form, for a model that did not keep to it."""
        if not self.rehearsed:
            return self.request.messages
        system, question = self.request.messages
        chat = [system]
        for case, reply in self.request.form.examples.items():
            chat.append({"role": "user", "content": f"What is your reply when {case}?"})
            chat.append({"role": "assistant", "content": reply})
        return [*chat, {"role": "user", "content": f"{question['content']}\n\nWhat is your reply?"}]


class Backend(Protocol):
    def open(self) -> None:
        """Get ready to answer. Called before every request, so it must be cheap the second time."""

    async def reply(self, attempt: Attempt) -> Reply:
        """Make exactly one call. A fault that would spoil every call is a NarSimError."""

    async def close(self) -> None:
        """Let go of whatever belongs to the running event loop."""


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()

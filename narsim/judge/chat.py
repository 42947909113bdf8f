"""What passes between the judge and a back end."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

from narsim.judge.prompts import with_examples


@dataclass(frozen=True)
class Request:
    """One vote, as the model sees it. The order of the candidates is in the messages."""

    source: tuple[str, ...]  # endpoint, model and revision
    mode: str
    messages: list[dict[str, str]]
    temperature: float
    index: int

    @cached_property
    def key(self) -> str:
        """The vote's name in the store."""
        return _digest(self.source, self.mode, self.messages, float(self.temperature), self.index)

    def chat(self, bad_replies: int) -> list[dict[str, str]]:
        return with_examples(self.mode, self.messages) if bad_replies else self.messages

    def seed(self, bad_replies: int) -> int:
        """Different for every vote and after every bad reply, or a seeded server would repeat itself."""
        return int(_digest(self.messages, self.index, bad_replies), 16) % 2**31


@dataclass(frozen=True)
class Reply:
    text: str = ""
    finish_reason: str = "stop"
    refused: bool = False
    first_token: tuple[tuple[str, float], ...] = ()  # its likeliest values, with log-probabilities
    prompt_tokens: int = 0
    reply_tokens: int = 0


class NoVote(Exception):
    """This vote cannot be had. The message is the reason, as a clause."""


class BadReply(NoVote):
    """The model answered, but not with a vote. Another sample may do better."""


class Unavailable(NoVote):
    """A timeout, a rate limit or a fault of the server. Worth another try after a pause."""

    def __init__(self, reason: str, retry_after: float = 0) -> None:
        super().__init__(reason)
        self.retry_after = retry_after


class Adjusted(Exception):
    """The server rejected a parameter, and the back end will now do without it."""


class Backend(Protocol):
    def open(self) -> None:
        """Get ready to answer. Called before every request, so it must be cheap the second time."""

    async def reply(self, request: Request, bad_replies: int) -> Reply:
        """Make exactly one call. A fault that would spoil every call is a NarSimError."""

    async def close(self) -> None:
        """Let go of whatever belongs to the running event loop."""


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()

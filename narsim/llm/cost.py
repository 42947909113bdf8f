"""What a run will cost, and what it did."""

from collections.abc import Collection
from dataclasses import astuple, dataclass
from typing import Self

from narsim.llm.chat import Reply, Request
from narsim.progress import log

CHARACTERS_PER_TOKEN = 4  # English under current tokenisers, roughly


@dataclass(frozen=True)
class Estimate:
    """Calls still to make. Retries and a model's thinking come on top."""

    min_calls: int = 0
    max_calls: int = 0
    min_tokens: int = 0
    max_tokens: int = 0
    stored: int = 0

    @classmethod
    def of(cls, certain: Collection[Request], possible: Collection[Request], stored: int) -> Self:
        fewest, most = sum(map(_tokens, certain)), sum(map(_tokens, possible))
        return cls(len(certain), len(possible), fewest, most, stored)

    def __add__(self, other: Self) -> Self:
        return type(self)(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))

    def __str__(self) -> str:
        calls, tokens = _span(self.min_calls, self.max_calls), _span(self.min_tokens, self.max_tokens)
        return f"Judge: expect {calls} calls and about {tokens} tokens; {self.stored:,} answers are stored."


@dataclass
class Usage:
    """What one run has spent and said. Its clients share it."""

    calls: int = 0  # retries included
    prompt_tokens: int = 0
    reply_tokens: int = 0
    failures: int = 0  # calls that gave no answer
    reused: int = 0  # answers that cost no call
    undecided: int = 0  # triples left to the ranker

    def __post_init__(self) -> None:
        self._warnings: set[str] = set()

    def warn_once(self, warning: str) -> None:
        if warning not in self._warnings:
            self._warnings.add(warning)
            log.warning(warning)

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.reply_tokens

    def add_tokens(self, reply: Reply) -> None:
        self.prompt_tokens += reply.prompt_tokens
        self.reply_tokens += reply.reply_tokens

    def __str__(self) -> str:
        left = f" Triples left to the ranker: {self.undecided:,}." if self.undecided else ""
        return (
            f"Judge: {self.calls:,} calls, {self.tokens:,} tokens ({self.prompt_tokens:,} in, "
            f"{self.reply_tokens:,} out), {self.failures:,} failures, {self.reused:,} answers reused.{left}"
        )


def _tokens(request: Request) -> int:
    characters = sum(len(message["content"]) for message in request.messages)
    return characters // CHARACTERS_PER_TOKEN + request.form.expected_tokens


def _span(low: int, high: int) -> str:
    return f"{low:,}" if low == high else f"{low:,} to {high:,}"

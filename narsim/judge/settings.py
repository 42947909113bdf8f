"""What the user types as `cascade.X=` and `judge.X=`, checked."""

import math
import os
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from narsim.errors import NarSimError

OPENAI_URL = "https://api.openai.com/v1"
ASPECTS = ("theme", "course", "outcome")
MODES = ("votes", "logprobs", "aspects")


def margin_names(mode: str) -> tuple[str, ...]:
    """The features that a judge in this mode adds to the ranker."""
    _one_of("judge.mode", mode, MODES)
    if mode == "aspects":
        return tuple(f"judge_{aspect}" for aspect in ASPECTS)
    return "vote_forward", "vote_swapped"


@dataclass(frozen=True)
class CascadeSettings:
    """Which triples the judge sees, and how many votes it casts on each."""

    enabled: bool = False
    below: float | None = None  # judge only the triples whose ranker confidence is under this
    votes: int = 3  # in each order
    temperature: float = 0.3
    extra_votes: int = 3  # forward, when the two orders cancel
    extra_temperature: float = 0.4
    early_stop: bool = True
    fallback: bool = False  # leave a triple without enough votes to the ranker

    def __post_init__(self) -> None:
        for name in ("enabled", "early_stop", "fallback"):
            _flag(f"cascade.{name}", getattr(self, name))
        if self.below is not None:
            _number("cascade.below", self.below, 0.5, 1)
        _whole("cascade.votes", self.votes, 1)
        _whole("cascade.extra_votes", self.extra_votes, 0)
        _number("cascade.temperature", self.temperature, 0, 2)
        _number("cascade.extra_temperature", self.extra_temperature, 0, 2)


@dataclass(frozen=True)
class JudgeSettings:
    """Which model judges, how it is asked, and how much it may be asked."""

    backend: str = "openai"
    model: str = "gpt-4.1-mini"
    base_url: str | None = field(default=None, repr=False)  # may hold credentials: show `endpoint`
    mode: str = "votes"
    prompt: str = "cicl26"
    max_calls: int | None = None  # retries included
    concurrency: int = 8
    retries: int = 5  # for each vote, whatever the faults
    timeout: float = 60.0  # seconds for one call
    backoff: float = 0.5  # seconds before the first retry; it doubles
    max_tokens: int = 256  # for one reply, thinking included
    api_key_env: str = field(default="OPENAI_API_KEY", repr=False)  # the variable's name, never the key
    revision: str | None = None  # of a hub model, for the transformers back end
    offline: bool = False  # use stored votes only

    def __post_init__(self) -> None:
        _one_of("judge.backend", self.backend, ("openai", "transformers"))
        _one_of("judge.mode", self.mode, MODES)
        _one_of("judge.prompt", self.prompt, ("cicl26", "naive"))
        if not isinstance(self.model, str) or not self.model.strip():
            raise NarSimError(f"judge.model must be the name of a model, not {self.model!r}.")
        if self.max_calls is not None:
            _whole("judge.max_calls", self.max_calls, 0)
        _whole("judge.concurrency", self.concurrency, 1, 1000)
        _whole("judge.retries", self.retries, 0, 100)
        _whole("judge.max_tokens", self.max_tokens, 1)
        _number("judge.timeout", self.timeout, 0.01, 86400)
        _number("judge.backoff", self.backoff, 0, 60)
        _flag("judge.offline", self.offline)
        if not isinstance(self.api_key_env, str) or not re.fullmatch(r"[A-Z_][A-Z0-9_]*", self.api_key_env):
            raise NarSimError("judge.api_key_env is the NAME of an environment variable, not the key itself.")
        if self.mode == "aspects" and self.prompt == "naive":
            raise NarSimError("judge.mode=aspects has its own prompt. Leave judge.prompt unset.")
        if self.base_url is not None:
            if self.backend == "transformers":
                raise NarSimError("judge.backend=transformers uses no server. Leave judge.base_url unset.")
            _without_credentials(self.base_url)

    @property
    def url(self) -> str:
        """Where requests go. It may hold credentials."""
        return self.base_url or os.environ.get("OPENAI_BASE_URL") or OPENAI_URL

    @property
    def endpoint(self) -> str:
        """Who answers, safe to print and to store: the URL without user, password or query."""
        return "transformers" if self.backend == "transformers" else _without_credentials(self.url)

    @property
    def needs_key(self) -> bool:
        return self.endpoint == OPENAI_URL


def _without_credentials(url: str) -> str:
    try:
        parts = urlsplit(url)
        # An "@" after the host is a password with an unescaped "/", "?" or "#".
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        valid = valid and url.count("@") == parts.netloc.count("@") and url.isprintable() and " " not in url
    except (ValueError, AttributeError, TypeError):
        valid = False
    if not valid:
        raise NarSimError("judge.base_url (or OPENAI_BASE_URL) must be a URL like http://localhost:8000/v1.")
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2].lower()}{parts.path.rstrip('/')}"


def _one_of(name: str, value: object, choices: Collection[str]) -> None:
    if value not in choices:
        raise NarSimError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")


def _flag(name: str, value: object) -> None:
    if not isinstance(value, bool):
        raise NarSimError(f"{name} must be true or false, not {value!r}.")


def _number(name: str, value: object, low: float, high: float) -> None:
    if isinstance(value, bool) or not isinstance(value, int | float) or not low <= value <= high:
        raise NarSimError(f"{name} must be a number from {low} to {high}, not {value!r}.")


def _whole(name: str, value: object, low: int, high: float = math.inf) -> None:
    if isinstance(value, bool) or not isinstance(value, int) or not low <= value <= high:
        span = f"of at least {low}" if high == math.inf else f"from {low} to {high}"
        raise NarSimError(f"{name} must be a whole number {span}, not {value!r}.")

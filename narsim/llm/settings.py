"""The `judge.*` settings that say which model answers and how much it may be asked."""

import os
import re
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import BeforeValidator, Field

from narsim.errors import NarSimError
from narsim.llm.checked import CheckedSettings

OPENAI_URL = "https://api.openai.com/v1"
SERVER_ONLY = ("base_url", "api_key_env", "timeout", "backoff", "concurrency")
UNUSED_BY_BACKEND = {
    "openai": ("revision", "batch_dir"),
    "transformers": (*SERVER_ONLY, "batch_dir", "omit", "max_tokens"),
    "batch": (*SERVER_ONLY, "revision"),
}


def _as_text(value: Any) -> Any:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _as_tuple(value: Any) -> Any:
    return (value,) if isinstance(value, str) else tuple(value) if isinstance(value, list) else value


PathText = Annotated[str, BeforeValidator(_as_text)]
Parameter = Literal["temperature", "seed", "max_tokens", "max_completion_tokens", "response_format"]


@dataclass(frozen=True)
class ModelChoice(CheckedSettings):
    section = "judge"

    backend: Literal["openai", "transformers", "batch"] = "openai"
    model: PathText = "gpt-4.1-mini"
    base_url: str | None = field(default=None, repr=False)  # may hold credentials: show `endpoint`


@dataclass(frozen=True)
class LLMSettings(ModelChoice):
    max_calls: Annotated[int, Field(ge=0)] | None = None  # retries included
    concurrency: Annotated[int, Field(ge=1, le=1000)] = 8
    retries: Annotated[int, Field(ge=0, le=100)] = 5  # for each answer, whatever the faults
    timeout: Annotated[float, Field(ge=0.01, le=86400)] = 60.0  # seconds for one call
    backoff: Annotated[float, Field(ge=0, le=60)] = 0.5  # seconds before the first retry; it doubles
    max_tokens: Annotated[int, Field(ge=1)] = 256  # for one reply, thinking included
    api_key_env: str = field(default="OPENAI_API_KEY", repr=False)  # the variable's name, never the key
    revision: str | None = None  # of a hub model, for the transformers back end
    offline: bool = False  # use stored answers only
    batch_dir: PathText | None = None  # where the batch back end exchanges its files
    omit: Annotated[tuple[Parameter, ...], BeforeValidator(_as_tuple)] = ()  # left out of every request

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.model.strip():
            raise NarSimError("judge.model must be the name of a model.")
        if not re.fullmatch(r"[A-Z_][A-Z0-9_]*", self.api_key_env):
            raise NarSimError("judge.api_key_env is the NAME of an environment variable, not the key itself.")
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
        return _without_credentials(self.url) if self.backend == "openai" else self.backend

    @property
    def needs_key(self) -> bool:
        return self.endpoint == OPENAI_URL


def _without_credentials(url: str) -> str:
    try:
        parts = urlsplit(url)
        # An "@" after the host is a password with an unescaped "/", "?" or "#".
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        valid = valid and url.count("@") == parts.netloc.count("@") and url.isprintable() and " " not in url
    except ValueError:
        valid = False
    if not valid:
        raise NarSimError("judge.base_url (or OPENAI_BASE_URL) must be a URL like http://localhost:8000/v1.")
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2].lower()}{parts.path.rstrip('/')}"

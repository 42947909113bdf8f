"""The `custom_id` of a request: all that is needed to check and store its result, in 64 characters."""

import re
from base64 import urlsafe_b64decode, urlsafe_b64encode
from typing import NamedTuple, Self

from narsim.llm.chat import Request, digest

LAYOUT = re.compile(r"([a-z]{1,8})-([0-9a-f]{4})([0-9a-f]{4})-([0-9a-f]{2})-([A-Za-z0-9_-]{43})")


class Topic(NamedTuple):
    """What the requests of one run have in common: a form's name, and marks of the model and the prompt."""

    form: str
    model: str
    prompt: str

    @classmethod
    def of(cls, request: Request) -> Self:
        return cls(request.form.name, mark(request.source.model), mark(request.messages[0]["content"]))


class CustomId(NamedTuple):
    topic: Topic
    attempt: int
    key: str

    def __str__(self) -> str:
        key = urlsafe_b64encode(bytes.fromhex(self.key)).decode().rstrip("=")
        return f"{self.topic.form}-{self.topic.model}{self.topic.prompt}-{self.attempt:02x}-{key}"

    @classmethod
    def parse(cls, text: object) -> Self | None:
        if not isinstance(text, str) or not (parts := LAYOUT.fullmatch(text)):
            return None
        form, model, prompt, attempt, key = parts.groups()
        return cls(Topic(form, model, prompt), int(attempt, 16), urlsafe_b64decode(f"{key}=").hex())


def mark(text: str) -> str:
    return digest(text)[:4]

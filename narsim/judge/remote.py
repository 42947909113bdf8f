"""The back end for OpenAI and every server that speaks its chat protocol."""

import asyncio
import json
import logging
import re
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

from narsim.errors import NarSimError
from narsim.judge.chat import Adjusted, NoVote, Reply, Request, Unavailable
from narsim.judge.credentials import Credentials
from narsim.judge.settings import JudgeSettings
from narsim.progress import log

OPTIONAL = ("max_tokens", "max_completion_tokens", "temperature", "seed")
THIS_TRIPLE_ONLY = re.compile(
    r"content.?(filter|policy)|invalid_prompt|flagged|context.?(length|size|window)|too long", re.IGNORECASE
)


class RemoteBackend:
    def __init__(self, settings: JudgeSettings) -> None:
        self._settings = settings
        self._client: Any = None
        self._rejected: set[str] = set()

    def open(self) -> None:
        if self._client is not None:
            return
        self._credentials = Credentials(self._settings)
        import openai

        for name in ("httpx", "httpx2", "openai"):  # they log every request's URL, query and all
            logging.getLogger(name).setLevel(logging.WARNING)
        self._client = openai.AsyncOpenAI(
            base_url=self._settings.endpoint,
            api_key=self._credentials.key or "none",
            default_headers=self._credentials.headers,
            default_query=self._credentials.query,
            max_retries=0,  # the SDK's own would multiply ours and slip past judge.max_calls
            timeout=None,  # its timeout is for each read, which a trickling server never trips
        )

    async def close(self) -> None:
        client, self._client = self._client, None
        if client is not None:
            await client.close()

    async def reply(self, request: Request, bad_replies: int) -> Reply:
        import openai

        parameters, where = self._parameters(request, bad_replies), self._settings.endpoint
        try:
            async with asyncio.timeout(self._settings.timeout):
                response = await self._client.chat.completions.with_raw_response.create(**parameters)
        except TimeoutError:
            raise Unavailable(f"{where} timed out (judge.timeout={self._settings.timeout:g})") from None
        except openai.APIConnectionError as error:
            cause = self._credentials.scrub(str(error.__cause__ or "") or str(error))
            raise Unavailable(f"cannot reach {where} ({cause})") from None
        except openai.APIStatusError as error:
            raise self._fault(error, parameters) from None
        try:
            reply = _read(json.loads(response.content))
        except (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError):
            raise Unavailable(f"{where} did not answer with a chat completion") from None
        if request.mode == "logprobs" and reply.text and not reply.first_token and not reply.refused:
            raise NarSimError(f"{where} returns no log-probabilities. Use judge.mode=votes.")
        # No tokeniser needs fewer tokens than words. The floor spares servers that report nominal counts.
        if 1000 <= reply.prompt_tokens < sum(len(message["content"].split()) for message in request.messages):
            raise NoVote(
                f"the server read only {reply.prompt_tokens} tokens of the prompt; enlarge its context"
            )
        return reply

    def _parameters(self, request: Request, bad_replies: int) -> dict[str, Any]:
        limit = "max_completion_tokens" if "max_tokens" in self._rejected else "max_tokens"
        parameters = {
            "model": self._settings.model,
            "messages": request.chat(bad_replies),
            "temperature": request.temperature,
            "seed": request.seed(bad_replies),
            limit: self._settings.max_tokens,
        }
        if request.mode == "logprobs":
            parameters |= {limit: 1, "logprobs": True, "top_logprobs": 5}
        return {name: value for name, value in parameters.items() if name not in self._rejected}

    def _fault(self, error: Any, sent: dict[str, Any]) -> Exception:
        """What an HTTP error means: for the run, for this triple, or only for now."""
        status, text, settings = error.status_code, error.response.text, self._settings
        words = error.body.get("message") if isinstance(error.body, dict) else None
        said = f"{settings.endpoint} answered {status} ({self._credentials.scrub(str(words or text))})"
        if status == 402 or "insufficient_quota" in text:
            return NarSimError(f"The judge's credit is used up: {said}. The votes so far are stored.")
        if status == 413 or (status in (400, 403, 422) and THIS_TRIPLE_ONLY.search(text)):
            return NoVote(said)
        if status in (401, 403):  # no quoting: servers echo parts of the key here
            return NarSimError(
                f"{settings.endpoint} refused the key ({status}). Check {settings.api_key_env}."
            )
        if status == 404 or "model_not_found" in text:
            return NarSimError(f"{said}. Check judge.model={settings.model} and judge.base_url.")
        if status in (408, 409, 429) or status >= 500:
            return Unavailable(said, _retry_after(error.response.headers.get("retry-after", "")))
        if "logprobs" in sent and re.search(r"log.?prob", text, re.IGNORECASE):
            return NarSimError(f"{said}. Use judge.mode=votes with this model.")
        for name in OPTIONAL:
            if name in sent and re.search(rf"\b{name}\b", text):
                if name not in self._rejected:
                    log.warning(f"{settings.model} rejects `{name}`, so the judge is asked without it.")
                self._rejected.add(name)
                return Adjusted()
        return NarSimError(f"The judge's request was rejected: {said}.")


def _read(body: Any) -> Reply:
    choice, usage = body["choices"][0], body.get("usage") or {}
    content = choice["message"].get("content") or ""
    if not isinstance(content, str):  # a list of parts
        content = "".join(part["text"] for part in content if part["type"] == "text")
    tokens = (choice.get("logprobs") or {}).get("content")
    likeliest = (tokens[0].get("top_logprobs") or tokens[:1]) if tokens else []
    return Reply(
        text=content,
        finish_reason=str(choice.get("finish_reason")),
        refused=bool(choice["message"].get("refusal")),
        first_token=tuple((str(entry["token"]), float(entry["logprob"])) for entry in likeliest),
        prompt_tokens=int(usage.get("prompt_tokens") or 0),
        reply_tokens=int(usage.get("completion_tokens") or 0),
    )


def _retry_after(header: str) -> float:
    """The header is a number of seconds or a date."""
    with suppress(ValueError):
        return float(header)
    with suppress(ValueError):
        return parsedate_to_datetime(header).timestamp() - time.time()
    return 0

"""The back end for OpenAI and every server that speaks its chat protocol."""

import asyncio
import json
import logging
import os
import re
import ssl
from typing import Any

from narsim.errors import NarSimError
from narsim.llm.chat import Attempt, Reply
from narsim.llm.credentials import Credentials
from narsim.llm.faults import Adjusted, NoAnswer, StillThinking, Unavailable
from narsim.llm.protocol import (
    MALFORMED,
    error_in,
    explanation,
    read_completion,
    request_body,
)
from narsim.llm.proxy import proxy_for
from narsim.llm.settings import LLMSettings
from narsim.llm.statuses import asked_wait, real_status
from narsim.progress import log

OPTIONAL = ("max_tokens", "max_completion_tokens", "temperature", "seed")
THIS_PROMPT_ONLY = re.compile(
    r"content.?(filter|policy)|invalid_prompt|flagged|context.?(length|size|window)|too long", re.IGNORECASE
)


class RemoteBackend:
    def __init__(self, settings: LLMSettings) -> None:
        self._settings = settings
        self._client: Any = None
        self._omitted: set[str] = set(settings.omit)

    def open(self) -> None:
        if self._client is not None:
            return
        endpoint = self._settings.endpoint
        proxy = proxy_for(endpoint)
        self._credentials = Credentials(self._settings, proxy)
        self._where = f"{endpoint} through the proxy {proxy.rpartition('@')[2]}" if proxy else endpoint
        import openai

        for name in ("httpx", "httpx2", "openai"):  # they log every request's URL, query and all
            logging.getLogger(name).setLevel(logging.WARNING)
        own_authority = os.environ.get("SSL_CERT_FILE") or os.environ.get("SSL_CERT_DIR")
        verify = ssl.create_default_context() if own_authority else True
        try:
            connections = openai.DefaultAsyncHttpxClient(trust_env=False, proxy=proxy, verify=verify)
        except Exception as error:  # SOCKS without its package, an unknown scheme, a malformed URL
            raise NarSimError(
                f"Cannot reach {self._where} ({self._credentials.scrub(str(error))}). "
                "Change HTTPS_PROXY, HTTP_PROXY or ALL_PROXY, or list the server in NO_PROXY."
            ) from None
        self._client = openai.AsyncOpenAI(
            base_url=endpoint,
            api_key=self._credentials.key or "none",
            default_headers=self._credentials.headers,
            default_query=self._credentials.query,
            http_client=connections,
            max_retries=0,  # the SDK's own would multiply ours and slip past judge.max_calls
            timeout=None,  # its timeout is for each read, which a trickling server never trips
        )

    async def close(self) -> None:
        client, self._client = self._client, None
        if client is not None:
            await client.close()

    async def reply(self, attempt: Attempt) -> Reply:
        sent = request_body(attempt, self._settings.model, self._omitted)
        response = await self._post(sent)
        try:
            body = json.loads(response.content)
        except MALFORMED:
            body = response.text
        if not response.is_success or error_in(body):
            raise self._fault(response, body, sent)
        try:
            reply = read_completion(body)
        except MALFORMED:
            said = self._credentials.scrub(response.text)
            raise Unavailable(f"{self._where} did not answer with a chat completion ({said})") from None
        if "logprobs" in sent and reply.text and not reply.first_token and not reply.refused:
            raise NarSimError(f"{self._where} returns no log-probabilities. Use judge.mode=votes.")
        return reply

    async def _post(self, body: dict[str, Any]) -> Any:
        import openai

        try:
            async with asyncio.timeout(self._settings.timeout):
                return (await self._client.chat.completions.with_raw_response.create(**body)).http_response
        except TimeoutError:
            raise Unavailable(f"{self._where} timed out (judge.timeout={self._settings.timeout:g})") from None
        except openai.APIConnectionError as error:
            cause = self._credentials.scrub(str(error.__cause__ or "") or str(error))
            raise Unavailable(f"cannot reach {self._where} ({cause})") from None
        except openai.APIStatusError as error:
            return error.response

    def _fault(self, response: Any, body: Any, sent: dict[str, Any]) -> Exception:
        """What an error means: for the run, for this prompt, or only for now."""
        status, text, settings = real_status(response, body), response.text, self._settings
        said = f"{self._where} answered {status} ({self._credentials.scrub(explanation(body))})"
        if status == 402 and "retry-after" in response.headers:
            return Unavailable(said, asked_wait(response))
        if status == 402 or "insufficient_quota" in text:
            return NarSimError(f"The judge's credit is used up: {said}. The answers so far are stored.")
        if status == 413 or (status in (400, 403, 422) and THIS_PROMPT_ONLY.search(text)):
            return NoAnswer(said)
        if status == 400 and "could not finish the message" in text.lower():
            return StillThinking()
        if status == 407:
            return NarSimError(f"{said}. The proxy wants a user and password in its URL.")
        if "response_format" in sent and re.search(r"response.format|json.schema", text, re.IGNORECASE):
            return self._do_without("response_format", said)
        if status in (408, 409, 429) or status >= 500:
            return Unavailable(said, asked_wait(response))
        if "logprobs" in sent and re.search(r"log.?prob", text, re.IGNORECASE):
            return NarSimError(f"{said}. Use judge.mode=votes with this model.")
        if status == 404 or "model_not_found" in text:
            return NarSimError(f"{said}. Check judge.model={settings.model} and judge.base_url.")
        if status == 401:
            return NarSimError(f"The key was refused: {said}. Check {settings.api_key_env}.")
        if status == 403:
            return NarSimError(f"{said}. If the key is at fault, it is in {settings.api_key_env}.")
        named = [name for name in OPTIONAL if re.search(rf"\b{name}\b", text)]
        if suspects := [name for name in (*named, "response_format") if name in sent]:
            return self._do_without(suspects[0], said)
        return NarSimError(f"The judge's request was rejected: {said}.")

    def _do_without(self, name: str, said: str) -> Adjusted:
        if name not in self._omitted:
            log.warning(f"{self._settings.model} is now asked without `{name}`: {said}.")
        self._omitted.add(name)
        return Adjusted()

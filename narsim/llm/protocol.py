"""The bodies of OpenAI's chat protocol, which servers and batch files share."""

from collections.abc import Collection
from typing import Any

from narsim.llm.chat import Attempt, Reply
from narsim.llm.faults import NoAnswer
from narsim.llm.replies import one_line

MALFORMED = (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError)


def request_body(attempt: Attempt, model: str, omit: Collection[str]) -> dict[str, Any]:
    """`max_completion_tokens` stands in for an omitted `max_tokens`."""
    form, limit = attempt.request.form, "max_completion_tokens" if "max_tokens" in omit else "max_tokens"
    body = {
        "model": model,
        "messages": attempt.messages,
        "temperature": attempt.request.temperature,
        "seed": attempt.seed,
        limit: max(attempt.max_tokens, form.least_tokens),
    }
    if form.letters:
        body |= {limit: 1, "logprobs": True, "top_logprobs": 5}
    elif form.schema and form.send_schema:
        schema = {"name": form.name, "strict": True, "schema": form.schema}
        body["response_format"] = {"type": "json_schema", "json_schema": schema}
    return {name: value for name, value in body.items() if name not in omit}


def read_completion(body: Any) -> Reply:
    """Raises one of `MALFORMED` if the body is none."""
    choice, usage = body["choices"][0], body.get("usage") or {}
    finish_reason = str(choice.get("finish_reason"))
    filtered = finish_reason.startswith("content_filter")  # Gemini then sends no message
    message = (choice.get("message") or {}) if filtered else choice["message"]
    content = message.get("content") or ""
    if not isinstance(content, str):  # a list of parts
        content = "".join(part["text"] for part in content if part["type"] == "text")
    tokens = (choice.get("logprobs") or {}).get("content")
    likeliest = (tokens[0].get("top_logprobs") or tokens[:1]) if tokens else []
    thinking_tokens = (usage.get("completion_tokens_details") or {}).get("reasoning_tokens")
    return Reply(
        text=content,
        finish_reason=finish_reason,
        refused=filtered or bool(message.get("refusal")),
        thought=bool(thinking_tokens or message.get("reasoning_content") or message.get("reasoning")),
        first_token=tuple((str(entry["token"]), float(entry["logprob"])) for entry in likeliest),
        prompt_tokens=int(usage.get("prompt_tokens") or 0),
        reply_tokens=int(usage.get("completion_tokens") or 0),
    )


def error_in(body: Any) -> Any:
    """The error that a body reports, if any. Gemini wraps it in a list, and OpenRouter in a choice."""
    match body:
        case [inner]:
            return error_in(inner)
        case {"error": error} if error:
            return error
        case {"choices": [{"error": error}]}:
            return error
    return None


def explanation(body: Any) -> str:
    """The server's own words for a fault."""
    match error := error_in(body) or body:
        case {"message": message, "metadata": {"raw": detail}}:  # OpenRouter, quoting its provider
            return f"{message}: {detail}"
        case {"message": message} | {"detail": message} if message:
            return str(message)
    return str(error)


def check_read_whole(attempt: Attempt, reply: Reply) -> None:
    """No tokeniser needs fewer tokens than words. The floor spares servers that report nominal counts."""
    words = sum(len(message["content"].split()) for message in attempt.request.messages)
    if 1000 <= reply.prompt_tokens < words:
        raise NoAnswer(
            f"the server read only {reply.prompt_tokens} tokens of the prompt; enlarge its context"
        )


def quotable(text: str) -> str:
    """A server's words, short and safe to print."""
    return one_line(text)[:300].rstrip(".")

"""The back end that runs a transformers chat model in this process.

It writes the reply's fixed text itself and lets the model choose only the values. So a reply is always
well formed, and the votes of one order share a forward pass.
"""

import math
import random
from functools import lru_cache
from typing import Any

from narsim.encoders.hub import fetch
from narsim.errors import NarSimError, first_line
from narsim.judge.chat import NoVote, Reply, Request
from narsim.judge.prompts import KEY
from narsim.judge.settings import ASPECTS, JudgeSettings

FIELDS: dict[str, dict[str, tuple[str, ...]]] = {
    "votes": {KEY: ("true", "false")},
    "aspects": dict.fromkeys(ASPECTS, ('"A"', '"B"', '"tie"')),
}


class LocalBackend:
    def __init__(self, settings: JudgeSettings) -> None:
        self._settings = settings
        self._model: Any = None
        self._score = lru_cache(maxsize=256)(self._forward)

    def open(self) -> None:
        if self._model is not None:
            return
        import torch
        from transformers import AutoModelForCausalLM, AutoTokenizer
        from transformers.utils.logging import disable_progress_bar

        disable_progress_bar()
        name = self._settings.model
        folder = fetch(name, self._settings.revision).folder
        try:
            self._tokenizer = AutoTokenizer.from_pretrained(folder)
            if not self._tokenizer.chat_template:
                raise ValueError("it has no chat template; choose an instruction-tuned model")
            device, dtype = ("cuda", "auto") if torch.cuda.is_available() else ("cpu", torch.float32)
            self._model = AutoModelForCausalLM.from_pretrained(folder, dtype=dtype).to(device).eval()
        except Exception as error:  # each file format has its own kind
            raise NarSimError(f"Cannot load judge.model={name}: {first_line(error)}") from error

    async def close(self) -> None:
        """The model stays loaded for the next batch."""

    async def reply(self, request: Request, bad_replies: int) -> Reply:
        prompt = self._render(request.messages)
        if request.mode == "logprobs":
            logprobs, length = self._score(prompt, ("A", "B"))
            first_token = tuple(zip("AB", logprobs, strict=True))
            return Reply(first_token=first_token, prompt_tokens=length, reply_tokens=1)
        generator, text = random.Random(request.seed(bad_replies)), "{"
        for name, values in FIELDS[request.mode].items():
            text += f'"{name}": '
            logprobs, length = self._score(prompt + text, values)
            text += values[_sample(logprobs, request.temperature, generator)] + ", "
        text = text.removesuffix(", ") + "}"
        return Reply(text, prompt_tokens=length, reply_tokens=len(FIELDS[request.mode]))

    def _render(self, messages: list[dict[str, str]]) -> str:
        from jinja2 import TemplateError

        system, user = (message["content"] for message in messages)
        for token in self._tokenizer.added_tokens_decoder.values():
            if token.special:  # a story must not be able to end its turn
                user = user.replace(token.content, f"{token.content[0]} {token.content[1:]}")
        options = {"tokenize": False, "add_generation_prompt": True, "enable_thinking": False}
        try:
            chat = [{"role": "system", "content": system}, {"role": "user", "content": user}]
            return self._tokenizer.apply_chat_template(chat, **options)
        except TemplateError:  # some templates have no system role
            chat = [{"role": "user", "content": f"{system}\n\n{user}"}]
            return self._tokenizer.apply_chat_template(chat, **options)

    def _forward(self, text: str, values: tuple[str, ...]) -> tuple[list[float], int]:
        """Each value's log-probability among the values, at the token where they part; and the length."""
        import torch

        rows = self._tokenizer([text + value for value in values], add_special_tokens=False)["input_ids"]
        fork = next(i for i, tokens in enumerate(zip(*rows, strict=False)) if len(set(tokens)) > 1)
        window = getattr(self._model.config.get_text_config(), "max_position_embeddings", None)
        if window and fork > window:
            raise NoVote(f"the prompt has {fork:,} tokens and {self._settings.model} reads {window:,}")
        with torch.inference_mode():
            shared = torch.tensor([rows[0][:fork]], device=self._model.device)
            logits = self._model(shared, logits_to_keep=1, use_cache=False).logits[0, -1].float()
        return logits[[row[fork] for row in rows]].log_softmax(0).tolist(), fork


def _sample(logprobs: list[float], temperature: float, generator: random.Random) -> int:
    weights = [math.exp((logprob - max(logprobs)) / max(temperature, 1e-9)) for logprob in logprobs]
    return generator.choices(range(len(weights)), weights)[0]

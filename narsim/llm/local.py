"""The back end that runs a transformers chat model in this process."""

from typing import Any

from narsim.encoders.hub import fetch
from narsim.encoders.settings import Compute
from narsim.errors import NarSimError, first_line
from narsim.llm.chat import Attempt, Messages, Reply
from narsim.llm.next_token import NextToken
from narsim.llm.schema_writer import SchemaWriter
from narsim.llm.settings import LLMSettings


class LocalBackend:
    """It writes a reply's fixed text itself and lets the model choose the values, so the form is kept."""

    def __init__(self, settings: LLMSettings, compute: Compute) -> None:
        self._settings, self._compute = settings, compute
        self._tokenizer: Any = None

    def open(self) -> None:
        if self._tokenizer is not None:
            return
        import torch
        from transformers import AutoModelForCausalLM, AutoTokenizer
        from transformers.utils.logging import disable_progress_bar

        disable_progress_bar()
        name, device = self._settings.model, self._compute.device
        folder = fetch(name, self._settings.revision).folder
        try:
            tokenizer = AutoTokenizer.from_pretrained(folder)
            if not tokenizer.chat_template:
                raise ValueError("it has no chat template; choose an instruction-tuned model")
            dtype = torch.float32 if device == "cpu" else "auto"
            model = AutoModelForCausalLM.from_pretrained(folder, dtype=dtype).to(device).eval()
        except Exception as error:  # each file format and device has its own kind
            where = f"judge.model={name} on compute.device={device}"
            raise NarSimError(f"Cannot load {where}: {first_line(error)}") from error
        self._tokenizer, self._next = tokenizer, NextToken(model, tokenizer, name)

    async def close(self) -> None:
        """The model stays loaded for the next run."""

    async def reply(self, attempt: Attempt) -> Reply:
        form, prompt = attempt.request.form, self._render(attempt.request.messages)
        prompt_tokens = len(self._next.start(prompt))
        if form.letters:
            first_token = tuple(zip(form.letters, self._next.logprobs(prompt, form.letters), strict=True))
            return Reply(first_token=first_token, prompt_tokens=prompt_tokens, reply_tokens=1)
        writer = SchemaWriter(self._next, prompt, attempt)
        text = writer.reply()
        return Reply(text, prompt_tokens=prompt_tokens, reply_tokens=writer.chosen_tokens)

    def _render(self, messages: Messages) -> str:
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

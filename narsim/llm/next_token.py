"""What a causal language model would write next."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from narsim.llm.faults import NoAnswer

Tokens = tuple[int, ...]
LIKELIEST = 40  # tokens that free text is sampled from


class NextToken:
    """Keeps the attention cache of the reply being written, so that its prompt is read once."""

    def __init__(self, model: Any, tokenizer: Any, name: str) -> None:
        self._model, self._tokenizer, self._name = model, tokenizer, name
        self._prompt = ""
        self._cache: dict[str, Any] = {}  # under the name that the model gives it
        self._read: Tokens = ()
        self.among = lru_cache(maxsize=256)(self._among)  # so that the samples of one question share a pass

    def start(self, prompt: str) -> Tokens:
        """Forget any other prompt, so that a reply does not depend on those before it."""
        if prompt != self._prompt:
            self._prompt, self._read = prompt, ()
        return self.encode([prompt])[0]

    def encode(self, texts: Sequence[str]) -> list[Tokens]:
        return list(map(tuple, self._tokenizer(list(texts), add_special_tokens=False)["input_ids"]))

    def decode(self, tokens: Sequence[int]) -> str:
        return self._tokenizer.decode(tokens, clean_up_tokenization_spaces=False)

    def logprobs(self, text: str, values: Sequence[str]) -> list[float]:
        """Each value's log-probability among the values, at the token where they part."""
        rows = self.encode([text + value for value in values])
        at = fork(rows)
        return self.among(rows[0][:at], tuple(row[at] for row in rows))

    def likeliest(self, tokens: Tokens) -> dict[int, float]:
        """Tokens to follow these, with their logits. None of them ends the turn."""
        logits = self._logits(tokens)
        logits[[n for n, token in self._tokenizer.added_tokens_decoder.items() if token.special]] = -1e9
        best = logits.topk(LIKELIEST)
        return dict(zip(best.indices.tolist(), best.values.tolist(), strict=True))

    def _among(self, tokens: Tokens, options: Tokens) -> list[float]:
        return self._logits(tokens)[list(options)].log_softmax(0).tolist()

    def _logits(self, tokens: Tokens) -> Any:
        import torch

        window = getattr(self._model.config.get_text_config(), "max_position_embeddings", None)
        if window and len(tokens) > window:
            raise NoAnswer(f"the prompt has {len(tokens):,} tokens and {self._name} reads {window:,}")
        read, self._read = self._read, ()
        if not read or tokens[:-1][: len(read)] != read:  # not every kind of cache can be rewound
            read, self._cache = (), {}
        with torch.inference_mode():
            new = torch.tensor([tokens[len(read) :]], device=self._model.device)
            output = self._model(new, use_cache=True, logits_to_keep=1, **self._cache)
        self._cache = {name: part for name, part in output.items() if name in ("cache", "past_key_values")}
        self._read = tokens if self._cache else ()
        return output.logits[0, -1].float().clone()


def fork(rows: Sequence[Tokens]) -> int:
    """The first position at which the rows differ."""
    return next(i for i, tokens in enumerate(zip(*rows, strict=False)) if len(set(tokens)) > 1)

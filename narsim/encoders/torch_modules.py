"""Load a model as a PyTorch module, with its own pooling, prefix and window."""

import re
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import Any

import torch
from tokenizers import Tokenizer

from narsim.encoders.adapter import merge_adapter
from narsim.encoders.hub import fetch_encoder
from narsim.encoders.network import ModelKind, TokenLayout, plain_tokenizer
from narsim.encoders.settings import ModelSpec
from narsim.errors import NarSimError, first_line

_LONGEST_WINDOW = 2048  # attention's memory grows with its square; longer stories are chunked


class BiModule(torch.nn.Module):
    """A sentence-transformers pipeline that stops short of normalising, so chunks can be averaged."""

    def __init__(self, stages: list[Any], prompt_length: int, dimensions: int | None) -> None:
        super().__init__()
        self.stages = torch.nn.ModuleList(stages[:-1] if type(stages[-1]).__name__ == "Normalize" else stages)
        self.prompt_length, self.dimensions = prompt_length, dimensions

    def forward(self, ids: torch.Tensor, mask: torch.Tensor, types: torch.Tensor) -> tuple[torch.Tensor, ...]:
        features = {"input_ids": ids, "attention_mask": mask, "prompt_length": self.prompt_length}
        for stage in self.stages:
            features = stage(features)
        pooled = features["sentence_embedding"][:, : self.dimensions]
        return pooled.float(), features["token_embeddings"].float()


class CrossModule(torch.nn.Module):
    """A cross-encoder's logit, whatever activation its config names."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, ids: torch.Tensor, mask: torch.Tensor, types: torch.Tensor) -> tuple[torch.Tensor, ...]:
        segments = {"token_type_ids": types} if getattr(self.model.config, "type_vocab_size", 0) > 1 else {}
        return (self.model(input_ids=ids, attention_mask=mask, **segments).logits.float(),)


def load_module(kind: ModelKind, spec: ModelSpec) -> tuple[torch.nn.Module, Tokenizer, TokenLayout]:
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    snapshot = fetch_encoder(spec.name, spec.revision, staged=kind == "bi")
    folder, spec = snapshot.folder, replace(spec, name=snapshot.name)
    try:
        module, tokenizer, layout = (_load_bi if kind == "bi" else _load_cross)(folder, spec)
    except NarSimError:
        raise
    except Exception as error:  # loaders raise whatever the damaged part does
        raise NarSimError(f"Cannot load the model {spec.name}: {first_line(error)}") from error
    return module.float().eval().requires_grad_(False), tokenizer, layout


def _load_bi(folder: Path, spec: ModelSpec) -> tuple[torch.nn.Module, Tokenizer, TokenLayout]:
    from sentence_transformers import SentenceTransformer

    pipeline = SentenceTransformer(str(folder), device="cpu", local_files_only=True)
    first, *rest = pipeline
    prefix = _prefix(pipeline, spec)
    if type(first).__name__ == "StaticEmbedding":
        module = BiModule([_Lookup(first.embedding.weight), *rest], 0, pipeline.truncate_dim)
        layout = TokenLayout(_LONGEST_WINDOW, pad=0, before=[], after=[], prefix=prefix)
        return module, plain_tokenizer(first.tokenizer.to_str()), layout
    if spec.adapter:
        merge_adapter(first.auto_model, spec)
    tokenizer, layout = _describe(first.tokenizer, pipeline.max_seq_length, prefix)
    if "message" in first.modality_config:  # a chat template surrounds the text, and holds the prefix
        one, other = (pipeline.preprocess([text], prompt=prefix)["input_ids"][0].tolist() for text in "a1")
        before, after = _common_start(one, other), _common_start(one[::-1], other[::-1])[::-1]
        layout = replace(layout, before=before, after=after, prefix="")
    if layout.room - len(tokenizer.encode(layout.prefix, add_special_tokens=False)) < 8:
        raise NarSimError(f"The prefix leaves no room in the encoder's window of {layout.window} tokens.")
    prompt_length = pipeline.preprocess(["a"], prompt=prefix).get("prompt_length", 0)
    return BiModule([first, *rest], prompt_length, pipeline.truncate_dim), tokenizer, layout


def _common_start(one: list[int], other: list[int]) -> list[int]:
    return [token for token, _ in takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))]


class _Lookup(torch.nn.Module):
    """A static embedding table that takes padded batches, as a transformer does."""

    def __init__(self, table: torch.Tensor) -> None:
        super().__init__()
        self.table = torch.nn.Embedding.from_pretrained(table)

    def forward(self, features: dict[str, Any]) -> dict[str, Any]:
        mask = features["attention_mask"].unsqueeze(-1)
        states = self.table(features["input_ids"]) * mask
        return {"token_embeddings": states, "sentence_embedding": states.sum(1) / mask.sum(1)}


def _prefix(pipeline: Any, spec: ModelSpec) -> str:
    """The user's, else the model's default prompt. The e5 family needs one and does not declare it."""
    if spec.prefix is not None:
        return f"{spec.prefix} " if spec.prefix[-1:].isalnum() else spec.prefix
    if pipeline.default_prompt_name:
        return pipeline.prompts[pipeline.default_prompt_name]
    return "query: " if re.search(r"\be5-(small|base|large)", spec.name.lower()) else ""


def _load_cross(folder: Path, spec: ModelSpec) -> tuple[torch.nn.Module, Tokenizer, TokenLayout]:
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    model, report = AutoModelForSequenceClassification.from_pretrained(folder, output_loading_info=True)
    if report["missing_keys"] or model.config.num_labels != 1:
        raise NarSimError(f"{spec.name} is not a cross-encoder: it has no trained head that gives one score.")
    source = AutoTokenizer.from_pretrained(folder)
    window = min(source.model_max_length, model.config.max_position_embeddings)
    return CrossModule(model), *_describe(source, window, prefix="")


def _describe(source: Any, window: int, prefix: str) -> tuple[Tokenizer, TokenLayout]:
    """A prefix, unlike a story, may hold special tokens, so it is tokenised here up to its last one."""
    tokenizer = plain_tokenizer(source.backend_tokenizer.to_str())
    probe = tokenizer.encode("story")
    content = [i for i, special in enumerate(probe.special_tokens_mask) if not special]
    specials = [token.content for token in source.added_tokens_decoder.values() if token.special]
    end = max((prefix.rfind(token) + len(token) for token in specials if token in prefix), default=0)
    before = probe.ids[: content[0]] + source.encode(prefix[:end], add_special_tokens=False)
    after, pad = probe.ids[content[-1] + 1 :], source.pad_token_id or 0
    return tokenizer, TokenLayout(min(window, _LONGEST_WINDOW), pad, before, after, prefix[end:])

"""Load a model as a PyTorch module, with its own pooling, prefix and window."""

import re
from pathlib import Path
from typing import Any

import torch
from tokenizers import Tokenizer

from narsim.encoders.adapter import merge_adapter
from narsim.encoders.hub import fetch
from narsim.encoders.network import ModelKind, TokenLayout
from narsim.encoders.settings import ModelSpec
from narsim.errors import NarSimError, first_line

_LONGEST_WINDOW = 2048  # attention's memory grows with its square; longer stories are chunked


class BiModule(torch.nn.Module):
    """A sentence-transformers pipeline that stops short of normalising, so chunks can be averaged."""

    def __init__(self, pipeline: Any, layout: TokenLayout) -> None:
        super().__init__()
        self.stages = torch.nn.ModuleList(stage for stage in pipeline if type(stage).__name__ != "Normalize")
        self.prompt_length = len(layout.before) if layout.prefix_length else 0

    def forward(self, ids: torch.Tensor, mask: torch.Tensor, types: torch.Tensor) -> tuple[torch.Tensor, ...]:
        features = {"input_ids": ids, "attention_mask": mask, "prompt_length": self.prompt_length}
        for stage in self.stages:
            features = stage(features)
        return features["sentence_embedding"].float(), features["token_embeddings"].float()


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
    folder = fetch(spec.name, spec.revision).folder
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
    transformer = pipeline[0]
    if type(transformer).__name__ == "StaticEmbedding":
        tokenizer = _plain(transformer.tokenizer)
        layout = TokenLayout(_LONGEST_WINDOW, pad=0, before=[], after=[], prefix_length=0)
        return (
            BiModule([_Lookup(transformer.embedding.weight), *list(pipeline)[1:]], layout),
            tokenizer,
            layout,
        )
    if spec.adapter:
        merge_adapter(transformer.auto_model, spec)
    prefix = _own_prefix(pipeline, spec.name) if spec.prefix is None else spec.prefix
    tokenizer, layout = _describe(transformer.tokenizer, pipeline.max_seq_length, prefix)
    return BiModule(pipeline, layout), tokenizer, layout


class _Lookup(torch.nn.Module):
    """A static embedding table that takes padded batches, as a transformer does."""

    def __init__(self, table: torch.Tensor) -> None:
        super().__init__()
        self.table = torch.nn.Embedding.from_pretrained(table)

    def forward(self, features: dict[str, Any]) -> dict[str, Any]:
        mask = features["attention_mask"].unsqueeze(-1)
        states = self.table(features["input_ids"]) * mask
        return {"token_embeddings": states, "sentence_embedding": states.sum(1) / mask.sum(1)}


def _own_prefix(pipeline: Any, name: str) -> str:
    """The model's default prompt. The e5 family needs one and does not declare it."""
    if pipeline.default_prompt_name:
        return pipeline.prompts[pipeline.default_prompt_name]
    return "query: " if re.search(r"\be5-(small|base|large)", name.lower()) else ""


def _load_cross(folder: Path, spec: ModelSpec) -> tuple[torch.nn.Module, Tokenizer, TokenLayout]:
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    model, report = AutoModelForSequenceClassification.from_pretrained(folder, output_loading_info=True)
    if report["missing_keys"] or model.config.num_labels != 1:
        raise NarSimError(f"{spec.name} is not a cross-encoder: it has no trained head that gives one score.")
    source = AutoTokenizer.from_pretrained(folder)
    window = min(source.model_max_length, model.config.max_position_embeddings)
    return CrossModule(model), *_describe(source, window, prefix="")


def _describe(source: Any, window: int, prefix: str) -> tuple[Tokenizer, TokenLayout]:
    tokenizer = _plain(source.backend_tokenizer)
    probe = tokenizer.encode("story")
    content = [i for i, special in enumerate(probe.special_tokens_mask) if not special]
    prefix_ids = tokenizer.encode(prefix.strip(), add_special_tokens=False).ids
    before, after = probe.ids[: content[0]] + prefix_ids, probe.ids[content[-1] + 1 :]
    layout = TokenLayout(
        min(window, _LONGEST_WINDOW), source.pad_token_id or 0, before, after, len(prefix_ids)
    )
    if layout.room < 8:
        raise NarSimError(f"The prefix leaves no room in the encoder's window of {window} tokens.")
    return tokenizer, layout


def _plain(source: Tokenizer) -> Tokenizer:
    tokenizer = Tokenizer.from_str(source.to_str())
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer

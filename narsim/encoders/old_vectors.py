"""Which of the vectors that release 1.0 cached are right, and so keep their keys.

It tokenised the prefix and each sentence apart, which only WordPiece forgives. It also passed over
`truncate_dim`, a chat template, a static model's prefix, and a `Normalize` stage that is not the last.
"""

import json
from pathlib import Path
from typing import Any

from narsim.encoders.hub import fetch_encoder
from narsim.encoders.settings import BI_ENCODER, SMALL_ENCODER, ModelSpec
from narsim.errors import NarSimError

# Known without their files, so that the shipped checkpoints' cached runs need none.
KNOWN_RIGHT = {BI_ENCODER, SMALL_ENCODER, "intfloat/e5-small-v2"}


def were_right(spec: ModelSpec) -> bool:
    """Judged from the model's small files, without loading it."""
    folder = fetch_encoder(spec.name, spec.revision, staged=True).folder
    config = _json(folder, "config_sentence_transformers.json") or {}
    stages = " ".join(stage["type"].rpartition(".")[2] for stage in _json(folder, "modules.json") or [])
    own_prefix = (
        config.get("prompts", {}).get(config.get("default_prompt_name")) if spec.prefix is None else None
    )
    tokenizer = _json(folder, "tokenizer.json")
    wordpiece = (
        "max_input_chars_per_word" in tokenizer["model"] if tokenizer else any(folder.rglob("vocab.txt"))
    )
    faults = [
        not wordpiece,
        own_prefix and own_prefix[-1].isalnum(),  # it runs into the first word
        config.get("truncate_dim"),
        any(folder.glob("chat_template*")),
        "StaticEmbedding" in stages and (spec.prefix or own_prefix),
        "Normalize " in stages,
    ]
    return not any(faults)


def _json(folder: Path, name: str) -> Any:
    for path in sorted(folder.rglob(name), key=lambda path: len(path.parts)):
        try:
            return json.loads(path.read_bytes())
        except ValueError as error:
            raise NarSimError(f"Cannot load the model: {path} is damaged: {error}") from error
    return None

"""Which data a run takes, and what its checkpoint says of it."""

import hashlib
from collections.abc import Sequence
from typing import Any

from narsim.cards.card import card_of
from narsim.data.labelled import MODEL_WRITTEN, LabelledSet
from narsim.data.named import find_triples
from narsim.data.official import DataUnavailable
from narsim.data.triple import Triple
from narsim.features.base import Feature
from narsim.progress import log


def default_data() -> str:
    """`dev`, unless it cannot be downloaded."""
    try:
        find_triples("dev")
    except DataUnavailable as error:
        log.warning("%s\nTraining on the bundled example instead: 40 %s triples.", error, MODEL_WRITTEN)
        return "example"
    return "dev"


def data_record(train: LabelledSet, val: LabelledSet | None) -> dict[str, Any]:
    record = {
        "data": list(train.sources),
        "validation": val and val.name,
        "triples": len(train.triples),
        "skipped": train.skipped,
        "digest": digest([(*triple.stories, triple.label) for triple in train.triples]),
        "example": train.is_model_written,
    }
    note = f"These are bundled example triples: {MODEL_WRITTEN}."
    return record | {"note": note} if train.is_model_written else record


def digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()


def inputs_digest(feature: Feature, triples: Sequence[Triple]) -> str:
    """Of all that a feature is given: the stories, or their scores or cards."""
    pairs = feature.pairs(triples)
    return digest([card_of(story) for pair in pairs for story in pair] if feature.reads_cards else pairs)

"""The triples that `narsim train` fits on, read and checked before anything heavy is imported."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from narsim.cli.parts import Encoding, listed
from narsim.data.named import find_triples
from narsim.data.official import DataUnavailable
from narsim.progress import log

if TYPE_CHECKING:
    from narsim.training.fitting import TrainingSet

_MODEL_WRITTEN = "model-written, model-labelled"


@dataclass(frozen=True)
class DataSettings:
    train: str | list[str] | None
    val: str | None
    skip_bad: bool


class TrainingData:
    def __init__(self, data: DataSettings, settings: Encoding) -> None:
        self._settings = settings
        names = listed(data.train or _default())
        files = [settings.triples(name, labelled=True, skip_bad=data.skip_bad) for name in names]
        self.train = [triple for file in files for triple in file]
        self.val = list(settings.triples(data.val, labelled=True, skip_bad=data.skip_bad)) if data.val else []
        self.record: dict[str, Any] = {
            "data": [Path(name).name for name in names],
            "validation": data.val and Path(data.val).name,
            "triples": len(self.train),
            "skipped": sum(file.skipped for file in files),
            "digest": hashlib.sha256(ascii([(*t.stories, t.label) for t in self.train]).encode()).hexdigest(),
            "example": all(triple.extra.get("source") == _MODEL_WRITTEN for triple in self.train),
        }
        if self.record["example"]:
            self.record["note"] = f"These are bundled example triples: {_MODEL_WRITTEN}."

    @cached_property
    def training_set(self) -> "TrainingSet":
        from narsim.training.fitting import TrainingSet

        return TrainingSet(self.train, self._settings.encoders())


def _default() -> str:
    try:
        find_triples("dev")
    except DataUnavailable as error:
        log.warning("%s\nTraining on the bundled example instead: 40 %s triples.", error, _MODEL_WRITTEN)
        return "example"
    return "dev"

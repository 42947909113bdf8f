"""A design: all that decides which ranker given triples lead to. The values are in `configs/`."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field

from narsim.encoders.adapter import adapter_base, find_adapter
from narsim.encoders.encoders import Encoders
from narsim.encoders.settings import BI_ENCODER, CROSS_ENCODER, SMALL_ENCODER, ModelSpec
from narsim.errors import NarSimError
from narsim.features.base import Feature
from narsim.features.registry import feature_class, make_feature, with_models
from narsim.judge.settings import MODES, margin_names
from narsim.model.checkpoint import Tiebreak
from narsim.validation import OTHER_KEYS, build, listed

NonNegative = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Count = Annotated[int, Field(ge=1)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]
Entry = dict[str, Any]  # a feature as plain data: its `kind`, its `prior`, and its own settings


@dataclass(frozen=True)
class EncoderSettings:
    name: str | list[str] | None
    revision: str | None
    prefix: str | None
    adapter: str | None
    keep_quantities: bool

    def specs(self) -> list[ModelSpec]:
        """The revision, prefix and adapter belong to the first encoder."""
        first, *others = listed(self._implied() if self.name is None else self.name) or [""]
        adapter = find_adapter(self.adapter, first)
        return [ModelSpec(first, self.revision, self.prefix, adapter), *map(ModelSpec, others)]

    def _implied(self) -> str:
        """Release 1.0's `fast` had the default's encoder, so an adapter or a revision may be for that."""
        if adapter := self.adapter != "auto" and find_adapter(self.adapter, BI_ENCODER):
            return adapter_base(adapter)
        return BI_ENCODER if self.revision else SMALL_ENCODER


@dataclass(frozen=True)
class RankerSettings:
    epochs: Annotated[int, Field(ge=0)]
    learning_rate: Positive
    batch_size: Count
    shrinkage: NonNegative  # pull towards the proportions of the features' priors
    l2: NonNegative  # pull towards the starting weights
    nonnegative: bool
    prune: NonNegative  # a weight below this share of the largest becomes zero
    scaling: Literal["each", "shared"]  # shared keeps the paper's weighted sum of raw cosines


@dataclass(frozen=True)
class Folds:
    folds: Annotated[int, Field(ge=2)]
    repeats: Count
    fold_seed: Seed


@dataclass(frozen=True)
class TrainerSettings(Folds):
    early_stopping: bool
    patience: Count
    lightning: dict[str, Any] = field(default_factory=dict, metadata=OTHER_KEYS)  # the Trainer's arguments


@dataclass(frozen=True)
class TiebreakSettings:
    enabled: bool | None
    epsilon: float | None


@dataclass(frozen=True)
class Design:
    seed: Seed
    encoder: EncoderSettings
    cross_encoder: ModelSpec
    features: dict[str, Entry | None]
    ranker: RankerSettings
    trainer: TrainerSettings
    tiebreak: TiebreakSettings

    @classmethod
    def within(cls, settings: Any) -> Self:
        """The design alone, of settings that hold more."""
        return cls(**{field.name: getattr(settings, field.name) for field in fields(cls)})

    @property
    def folds(self) -> Folds:
        return Folds(self.trainer.folds, self.trainer.repeats, self.trainer.fold_seed)

    @property
    def reads_cards(self) -> bool:
        entries = self.features.items()
        return any(feature_class(kind_of(name, entry)).reads_cards for name, entry in entries if entry)

    def with_folds(self, folds: Folds) -> Self:
        return replace(self, trainer=replace(self.trainer, **asdict(folds)))

    def with_epochs(self, epochs: int) -> Self:
        return replace(self, ranker=replace(self.ranker, epochs=epochs))

    def without(self, *names: str) -> Self:
        """`names` are among those of `entries`."""
        return replace(
            self, features={name: one for name, one in self.entries().items() if name not in names}
        )

    def entries(self) -> dict[str, Entry]:
        """Each feature in full. This finds its models' revisions, so it downloads any that is missing."""
        entries = {
            name: {"kind": feature.kind, "prior": prior, **asdict(with_models(feature, ModelSpec.pinned))}
            for name, feature, prior in self._features()
            if feature.is_possible
        }
        if not entries:
            raise NarSimError("No feature is left to train on.")
        if taken := {name for mode in MODES for name in margin_names(mode)} & entries.keys():
            raise NarSimError(f"The name {taken.pop()} is kept for the judge's margins.")
        return entries

    def pinned_tiebreak(self, encoders: Encoders) -> Tiebreak:
        """Training never runs the tie-break, so a cross-encoder of the user's is tried on one pair here."""
        chosen = {key: value for key, value in asdict(self.tiebreak).items() if value is not None}
        model = self.cross_encoder
        if self.tiebreak.enabled or model.is_folder:
            model = model.pinned()
        if self.tiebreak.enabled and model.name != CROSS_ENCODER:
            encoders.score(model, [("A king dies.", "A queen dies.")])
        return build(Tiebreak, chosen | {"cross_encoder": model}, "tiebreak")

    def record(self) -> dict[str, Any]:
        """As plain data for a log or a checkpoint, with no local path."""
        record = asdict(replace(self, trainer=replace(self.trainer, lightning={})))
        numbers = {key: one for key, one in self.trainer.lightning.items() if isinstance(one, int | float)}
        del record["trainer"]["lightning"]
        record["trainer"] |= numbers
        record["encoder"]["adapter"] = self.encoder.adapter and Path(self.encoder.adapter).name
        return record

    def _features(self) -> Iterator[tuple[str, Feature, float]]:
        """A feature that names no encoder of its own is made once for each of `encoder.name`."""
        first, *others = self.encoder.specs()
        for name, entry in self.features.items():
            if entry is None:
                continue
            kind = feature_class(kind_of(name, entry))
            takes = {field.name for field in fields(kind)}
            if "cross_encoder" in takes:
                entry = {"cross_encoder": asdict(self.cross_encoder)} | entry
            if "keep_quantities" in takes and entry.get("masked", getattr(kind, "masked", True)):
                entry = {"keep_quantities": self.encoder.keep_quantities} | entry
            own = entry.get("encoder") or {}
            if "encoder" not in takes or not isinstance(own, dict) or "name" in own:
                yield name, *read_entry(name, entry)
                continue
            for spec in (first, *others):
                suffix = "" if spec is first else f"@{Path(spec.name).name}"
                yield name + suffix, *read_entry(name, entry | {"encoder": asdict(spec) | own})


@dataclass(frozen=True)
class _Head:
    kind: str
    prior: NonNegative = 0.0
    settings: dict[str, Any] = field(default_factory=dict, metadata=OTHER_KEYS)


def _head(name: str, entry: Entry) -> _Head:
    return build(_Head, dict(entry), f"features.{name}")


def read_entry(name: str, entry: Entry) -> tuple[Feature, float]:
    """The feature, and its prior."""
    head = _head(name, entry)
    return make_feature(head.kind, head.settings, f"features.{name}"), head.prior


def kind_of(name: str, entry: Entry) -> str:
    return _head(name, entry).kind

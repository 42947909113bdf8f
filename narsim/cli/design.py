"""The settings that describe a ranker, as in `configs/parts/design.yaml`, and the `Design` they give."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any

from narsim.cli.parts import TiebreakSettings, listed
from narsim.encoders.adapter import shipped_adapter
from narsim.encoders.settings import ModelSpec
from narsim.errors import NarSimError
from narsim.features.base import Feature
from narsim.features.registry import feature_class, make_feature, with_models
from narsim.judge.settings import MODES, margin_names
from narsim.model.checkpoint import Checkpoint
from narsim.paths import expand
from narsim.training.design import Design, NonNegative, RankerSettings, Seed, TrainerSettings
from narsim.validation import build


@dataclass(frozen=True)
class EncoderSettings:
    name: str | list[str]
    revision: str | None
    prefix: str | None
    adapter: str | None

    def specs(self) -> list[ModelSpec]:
        """The revision, prefix and adapter belong to the first encoder."""
        first, *others = listed(self.name) or [""]
        adapter = (
            shipped_adapter(first) if self.adapter == "auto" else self.adapter and str(expand(self.adapter))
        )
        return [ModelSpec(first, self.revision, self.prefix, adapter), *map(ModelSpec, others)]


@dataclass(frozen=True)
class _Entry:
    kind: str
    prior: NonNegative = 0.0


@dataclass(frozen=True)
class Designing:
    seed: Seed
    encoder: EncoderSettings
    cross_encoder: ModelSpec
    features: dict[str, dict[str, Any] | None]
    ranker: RankerSettings
    trainer: TrainerSettings
    tiebreak: TiebreakSettings

    def design(self) -> Design:
        """This finds each model's revision, so it downloads any that is missing."""
        made = list(self._features())
        if not made:
            raise NarSimError("No feature is left to train on.")
        if taken := {name for mode in MODES for name in margin_names(mode)} & self.features.keys():
            raise NarSimError(f"The name {taken.pop()} is kept for the judge's margins.")
        tiebreak = Checkpoint().with_tiebreak(self.tiebreak.enabled, self.tiebreak.epsilon).tiebreak
        cross_encoder = self.cross_encoder.pinned() if tiebreak.enabled else self.cross_encoder
        return Design(
            {name: with_models(feature, ModelSpec.pinned) for name, feature, _ in made},
            {name: prior for name, _, prior in made},
            self.ranker,
            self.trainer,
            self.seed,
            replace(tiebreak, cross_encoder=cross_encoder),
        )

    def _features(self) -> Iterator[tuple[str, Feature, float]]:
        """A feature that names no encoder of its own is made once for each of `encoder.name`."""
        first, *others = self.encoder.specs()
        for name, given in self.features.items():
            if given is None:
                continue
            where, settings = f"features.{name}", dict(given)
            entry = build(
                _Entry, {key: settings.pop(key) for key in ("kind", "prior") if key in given}, where
            )
            takes = {field.name for field in fields(feature_class(entry.kind))}
            if "cross_encoder" in takes:
                settings = {"cross_encoder": asdict(self.cross_encoder)} | settings
            own = settings.get("encoder") or {}
            if "encoder" not in takes or not isinstance(own, dict) or "name" in own:
                yield name, make_feature(entry.kind, settings, where), entry.prior
                continue
            for spec in (first, *others):
                suffix = "" if spec is first else f"@{Path(spec.name).name}"
                feature = make_feature(entry.kind, settings | {"encoder": asdict(spec) | own}, where)
                yield name + suffix, feature, entry.prior

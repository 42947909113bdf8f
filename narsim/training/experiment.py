"""An experiment's preset, as Python users name it: its design, and what it says of the data and the judge."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Self

from narsim.errors import NarSimError
from narsim.features.registry import feature_class, load_plugins
from narsim.presets import compose_presets, flatten, preset_groups, set_by_presets, set_value
from narsim.training.design import Design, kind_of
from narsim.validation import build, listed, unknown_setting, warn_unused

_DESIGN_KEYS = [one.name for one in fields(Design)]


@dataclass(frozen=True)
class Experiment:
    design: Design
    chosen: Mapping[str, Any] = field(default_factory=dict)  # what the preset sets, by dotted key

    @classmethod
    def named(cls, name: str = "default", config_dir: str | Path | None = None, **settings: Any) -> Self:
        """`settings` are those of the command line, nested: `ranker={"epochs": 5}`, `trainer="quick"`."""
        for key in settings.keys() - set(_DESIGN_KEYS):
            raise unknown_setting(key, _DESIGN_KEYS)
        groups = preset_groups("train")
        presets = {key: value for key, value in settings.items() if key in groups and isinstance(value, str)}
        config = compose_presets("train", presets | {"experiment": name}, config_dir)
        refuse_untrainable(config.get("checkpoint"))
        chosen = {key: flatten(config)[key] for key in set_by_presets("train", config)}
        for key, value in flatten({key: settings[key] for key in settings if key not in presets}).items():
            if not isinstance(value, dict):
                set_value(config, key, str(value) if isinstance(value, Path) else value)
        load_plugins(listed(config["plugins"]))
        return cls(build(Design, {key: config[key] for key in _DESIGN_KEYS}), chosen)

    def section(self, name: str) -> dict[str, Any]:
        """What the preset sets under one name, such as `judge`."""
        prefix = f"{name}."
        return {key.removeprefix(prefix): one for key, one in self.chosen.items() if key.startswith(prefix)}


def refuse_untrainable(checkpoint: str | None) -> None:
    if checkpoint == "none":
        raise NarSimError("This experiment has nothing to train. Use it with `narsim predict`.")


def warn_of_unused(design: Design) -> None:
    """Settings that were changed, but that nothing in this design reads."""
    usual = Experiment.named().design
    entries = {name: entry for name, entry in design.features.items() if entry}

    def is_used(model: str) -> bool:
        return any(
            "name" not in (entry.get(model) or {})
            and model in [one.name for one in fields(feature_class(kind_of(name, entry)))]
            for name, entry in entries.items()
        )

    if design.encoder != usual.encoder and not is_used("encoder"):
        warn_unused(["encoder.*"], "while no feature uses that encoder")
    if design.cross_encoder != usual.cross_encoder and not (
        is_used("cross_encoder") or design.tiebreak.enabled
    ):
        warn_unused(["cross_encoder.*"], "while neither a feature nor the tie-break uses it")
    if design.tiebreak.epsilon != usual.tiebreak.epsilon and not design.tiebreak.enabled:
        warn_unused(["tiebreak.epsilon"], "until tiebreak.enabled=true is set, here or in prediction")
    if design.trainer.patience != usual.trainer.patience and not design.trainer.early_stopping:
        warn_unused(["trainer.patience"], "without trainer.early_stopping=true")

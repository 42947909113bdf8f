"""From a command's arguments to its typed settings."""

import keyword
from collections.abc import Sequence
from dataclasses import fields, is_dataclass
from typing import Any, get_type_hints

import yaml

from narsim.cli.arguments import Arguments, any_value, text_value, typed_value
from narsim.cli.released import for_resuming
from narsim.errors import NarSimError
from narsim.presets import Config, compose_presets, preset_groups, set_by_presets, set_value
from narsim.validation import Built, build, warn_unused

# In these sections, where the user and the presets are silent, a checkpoint may speak.
_REMEMBERED = ("judge", "cascade", "cards")


def configure(command: str, settings: type[Built], arguments: Arguments | Sequence[str]) -> Built:
    arguments = arguments if isinstance(arguments, Arguments) else Arguments.parse(arguments)
    config, chosen = _resolve(command, settings, arguments)
    if missing := [key for key, value in config.items() if value == "???"]:
        raise NarSimError(f"{missing[0]}= is required. See `narsim {command} --help`.")
    return _build(settings, config, chosen, arguments)


def settings_as_yaml(command: str, settings: type, arguments: Arguments) -> str:
    """What `--cfg job` prints. The settings are checked first, and a URL loses its credentials."""
    config, chosen = _resolve(command, settings, arguments)
    checked: Any = _build(settings, config, chosen, arguments)
    if "judge" in config and config["judge"]["base_url"]:
        config["judge"]["base_url"] = checked.judge.endpoint
    return yaml.safe_dump(_converted(config, checked), sort_keys=False, allow_unicode=True)


def _resolve(command: str, settings: type, arguments: Arguments) -> tuple[Config, list[str]]:
    """The command's config, and the keys in it that the user or a preset chose."""
    if command == "train":
        arguments = for_resuming(arguments)
    groups, wanted = preset_groups(command), {field.name.rstrip("_") for field in fields(settings)}
    presets = {key: value for key, value in arguments.overrides if key in groups}
    config = compose_presets(command, presets, arguments.config_dir)
    chosen = set_by_presets(command, config)
    for group, name in presets.items():  # a preset serves all commands, and each takes its part
        own = set_by_presets(command, compose_presets(command, {group: name}, arguments.config_dir))
        if own and wanted.isdisjoint(key.partition(".")[0] for key in own):
            warn_unused([f"{group}={name}"], f"in `narsim {command}`, where the checkpoint has the features")
    config = {key: value for key, value in config.items() if key in wanted}
    for key, text in arguments.overrides:
        if key not in groups:
            value = _value(settings, key, text)
            set_value(config, key, value, groups)
            chosen += [f"{key}.{name}" for name in value] if isinstance(value, dict) else [key]
    return config, chosen


def _build(settings: type[Built], config: Config, chosen: list[str], arguments: Arguments) -> Built:
    data = {_field(key): value for key, value in config.items()}
    for name in data.keys() & _REMEMBERED:
        if isinstance(section := data[name], dict):
            data[name] = {
                key: section[key] for key in section if key == "enabled" or f"{name}.{key}" in chosen
            }
    if "arguments" in get_type_hints(settings):
        data["arguments"] = arguments
    return build(settings, data)


def _value(settings: Any, key: str, text: str) -> Any:
    for name in key.split("."):
        settings = get_type_hints(settings).get(_field(name)) if is_dataclass(settings) else None
    if settings in (str, str | None):
        return text_value(text)
    return typed_value(text) if settings is None and key.startswith("trainer.") else any_value(text)


def _converted(config: Any, checked: Any) -> Any:
    """With numbers and flags in place of the text that they were typed as."""
    if isinstance(config, dict) and is_dataclass(checked):
        return {key: _converted(value, getattr(checked, _field(key), None)) for key, value in config.items()}
    return checked if isinstance(config, str) and isinstance(checked, int | float) else config


def _field(key: str) -> str:
    return key + "_" * keyword.iskeyword(key)

"""From a command line to typed settings.

Hydra composes the YAML files and their presets. Values are set here, because Hydra's grammar refuses
the `=`, commas, brackets and accents that paths and queries hold, and would expand `${...}` in them.
"""

import keyword
import os
from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from dataclasses import fields, is_dataclass
from functools import cache
from itertools import product
from typing import Any, get_type_hints

from hydra import compose, initialize_config_dir
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException
from omegaconf import OmegaConf

from narsim.errors import NarSimError
from narsim.paths import expand, shipped
from narsim.validation import Built, build, unknown

Config = dict[str, Any]


def configure(command: str, settings: type[Built], arguments: list[str]) -> Built:
    overrides = [_split(argument) for argument in arguments]
    groups = _groups(command)
    presets = tuple(_preset(key, value) for key, value in overrides if key in groups)
    config = deepcopy(_compose(command, presets))
    wanted = {field.name.rstrip("_") for field in fields(settings)}  # type: ignore[arg-type]
    config = {key: value for key, value in config.items() if key in wanted}  # presets serve all commands
    for key, value in overrides:
        if key not in groups:
            _set(config, key, _parse(value, is_text=_is_text(settings, key)), groups)
    if missing := [key for key, value in config.items() if value == "???"]:
        raise NarSimError(f"{missing[0]}= is required. See `narsim {command} --help`.")
    return build(settings, {key + "_" * keyword.iskeyword(key): value for key, value in config.items()})


def sweep(command: str, settings: type[Built], arguments: list[str]) -> list[tuple[str, Built]]:
    """Every combination of the swept values, each with the overrides that set it apart."""
    options = [_choices(argument) for argument in arguments]
    runs = []
    for chosen in product(*options):
        label = " ".join(one for one, choices in zip(chosen, options, strict=True) if len(choices) > 1)
        runs.append((label, configure(command, settings, list(chosen))))
    return runs


def _split(argument: str) -> tuple[str, str]:
    if argument.startswith("~"):
        return argument[1:].partition("=")[0], "null"
    key, equals, value = argument.partition("=")
    if not equals:  # it is not repeated: it could be a key
        raise NarSimError("Write each setting as name=value, and quote a value that has spaces. See --help.")
    return key.lstrip("+-"), value


def _choices(argument: str) -> list[str]:
    key, value = _split(argument)
    if key != "output" and not _exists(value):
        with suppress(HydraException):
            override = OverridesParser.create().parse_override(f"key={value}")
            if override.is_discrete_sweep():
                return [f"{key}={choice}" for choice in override.sweep_string_iterator()]
    return [argument]


def _groups(command: str) -> list[str]:
    defaults = OmegaConf.load(shipped("configs") / f"{command}.yaml").get("defaults", [])  # type: ignore[arg-type]
    return [name for entry in defaults if not isinstance(entry, str) for name in entry if "@" not in name]


def _preset(group: str, name: str) -> str:
    names = [path.stem for path in (shipped("configs") / group).glob("*.yaml")]
    if name not in names:
        raise unknown(group, name, names)
    return f"{group}={name}"


@cache
def _compose(command: str, presets: tuple[str, ...]) -> Config:
    with initialize_config_dir(str(shipped("configs")), version_base="1.3"):
        return OmegaConf.to_container(compose(command, list(presets)))  # type: ignore[return-value]


def _is_text(settings: Any, key: str) -> bool:
    for name in key.split("."):
        name += "_" * keyword.iskeyword(name)
        settings = get_type_hints(settings).get(name) if is_dataclass(settings) else None
    return settings in (str, str | None)


def _parse(value: str, is_text: bool) -> Any:
    """Numbers and flags stay text here, and are converted with their setting's type in hand."""
    if _exists(value) and value != "null":
        return value
    if value in ("null", "None"):
        return None
    if len(value) > 1 and value[0] == value[-1] in "'\"" and value[0] not in value[1:-1]:
        return value[1:-1]  # quoted for Hydra
    if is_text or (value[:1], value[-1:]) not in (("[", "]"), ("{", "}")):
        return value
    with suppress(HydraException):
        if value[0] == "{":
            return OverridesParser.create().parse_override(f"key={value}").value()
    items = [item.strip() for item in value[1:-1].split(",") if item.strip()]
    return [_parse(item, is_text=True) for item in items] if value[0] == "[" else value


def _exists(path: str) -> bool:
    return bool(path) and os.path.exists(expand(path))  # noqa: PTH110 - Path raises on odd names


def _set(config: Config, key: str, value: Any, groups: list[str]) -> None:
    """Features take any key here, and check their own."""
    *parents, last = key.split(".")
    known = list(_keys(config))
    if key not in known and not (parents and parents[0] == "features" and "features" in config):
        raise unknown("setting", key, known + groups)
    for parent in parents:
        if not isinstance(config.get(parent), dict):
            config[parent] = {}
        config = config[parent]
    is_update = isinstance(value, dict) and isinstance(config.get(last), dict)
    config[last] = config[last] | value if is_update else value


def _keys(config: Config, prefix: str = "") -> Iterator[str]:
    for key, value in config.items():
        yield prefix + key
        if isinstance(value, dict):
            yield from _keys(value, f"{prefix}{key}.")

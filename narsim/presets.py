"""The YAML files in `configs/`, and in a user's own folder, composed into plain data.

Hydra composes the files. Values are set here, because Hydra's grammar refuses the `=`, commas, brackets
and accents that paths and queries hold, and would expand `${...}` in them.
"""

from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from functools import lru_cache
from pathlib import Path
from typing import Any

from hydra import compose, initialize_config_dir
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from narsim.errors import NarSimError
from narsim.paths import expand, shipped
from narsim.validation import unknown_choice, unknown_setting

Config = dict[str, Any]
OPEN_SECTIONS = ("features", "trainer")  # they take any key, and check their own


def compose_presets(command: str, presets: Mapping[str, str], config_dir: str | Path | None = None) -> Config:
    """A command's settings under the chosen presets, such as `{"experiment": "fast"}`."""
    folders = [shipped("configs")]
    if config_dir:
        folders.append(expand(config_dir).absolute())
        if not folders[-1].is_dir():
            raise NarSimError(f"{config_dir}: there is no such folder of configs.")
    for group, name in presets.items():
        _check_preset(group, name, folders)
    overrides = [f"{group}={quoted(name)}" for group, name in presets.items()]
    if not config_dir:
        return deepcopy(_compose_shipped(command, *overrides))
    try:
        config = _compose(command, *overrides, f"hydra.searchpath=[{quoted(f'file://{folders[-1]}')}]")
    except (HydraException, OmegaConfBaseException, YAMLError, ValueError) as error:
        cause = " ".join(str(error).partition("\n\n")[0].split())
        raise NarSimError(f"Cannot read the configs in {config_dir}: {cause}") from None
    _refuse_strays(config, config_dir)
    return config


def set_by_presets(command: str, config: Config) -> list[str]:
    """The dotted keys whose values are not the command's defaults."""
    usual = flatten(_compose_shipped(command))
    values = flatten(config).items()
    return [key for key, value in values if not isinstance(value, dict) and value != usual.get(key)]


def preset_groups(command: str) -> list[str]:
    """The kinds of preset that a command takes, such as `experiment`."""
    defaults = OmegaConf.load(shipped("configs") / f"{command}.yaml").get("defaults", [])  # type: ignore[arg-type]
    return [name for entry in defaults if not isinstance(entry, str) for name in entry if "@" not in name]


def set_value(config: Config, key: str, value: Any, also_valid: Sequence[str] = ()) -> None:
    """Set a dotted key. A mapping updates the mapping that is there."""
    *parents, last = key.split(".")
    known = list(flatten(config))
    if key not in known and not (parents and parents[0] in OPEN_SECTIONS and parents[0] in config):
        raise unknown_setting(key, [*known, *also_valid])
    for parent in parents:
        if not isinstance(config.get(parent), dict):
            config[parent] = {}
        config = config[parent]
    is_update = isinstance(value, dict) and isinstance(config.get(last), dict)
    config[last] = config[last] | value if is_update else value


def flatten(config: Config) -> Config:
    """Every value by its dotted key, sections included."""

    def items(section: Config, prefix: str) -> Iterator[tuple[str, Any]]:
        for key, value in section.items():
            yield f"{prefix}{key}", value
            if isinstance(value, dict):
                yield from items(value, f"{prefix}{key}.")

    return dict(items(config, ""))


def _check_preset(group: str, name: str, folders: Sequence[Path]) -> None:
    files = [path for folder in folders for path in sorted((folder / group).glob("*.yaml"))]
    found = [path for path in files if path.stem == name]
    if not found:
        raise unknown_choice(group, name, [path.stem for path in files])
    if len(found) > 1 and not found[0].samefile(found[1]):
        raise NarSimError(f"{found[1]}: narsim has its own {group}={name}. Give yours another name.")


def _refuse_strays(config: Config, config_dir: str | Path) -> None:
    """A preset serves every command, so a key is wrong only if no command has it."""
    if "experiment" in config:
        raise NarSimError(f"An experiment in {config_dir} must begin with the line: # @package _global_")
    files = [*shipped("configs").glob("*.yaml"), *shipped("configs").glob("parts/*.yaml")]
    known = {
        "logger",
        "runtime",
        *OPEN_SECTIONS,
        *(str(key) for path in files for key in OmegaConf.load(path)),
    }
    for key in config.keys() - known:
        raise NarSimError(f"In {config_dir}: {unknown_setting(str(key), known)}")


def quoted(text: str) -> str:
    return QuotedString(text, Quote.single).with_quotes()


def _compose(command: str, *overrides: str) -> Config:
    with initialize_config_dir(str(shipped("configs")), version_base="1.3"):
        return OmegaConf.to_container(compose(command, list(overrides)), resolve=True)  # type: ignore[return-value]


_compose_shipped = lru_cache(_compose)

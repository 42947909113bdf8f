"""A command line, taken apart: its flags, and its settings as text."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, Self

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException

from narsim.errors import NarSimError
from narsim.paths import expand
from narsim.presets import quoted

_FLAGS = {"--config-dir": "config_dir", "-cd": "config_dir", "--cfg": "cfg", "-c": "cfg"}
_ITEM = re.compile(r"""\s*(?:("(?:\\.|[^"])*"|'(?:\\.|[^'])*')\s*(?=,|$)|([^,]+))""")  # quoted, or bare


@dataclass(frozen=True)
class Arguments:
    overrides: Sequence[tuple[str, str]] = ()  # each key with its value, as typed; a later one wins
    config_dir: str | None = None
    cfg: str | None = None  # `job` prints the settings instead of running
    multirun: bool = False

    @classmethod
    def parse(cls, words: Sequence[str]) -> Self:
        overrides, flags, rest = [], dict[str, Any](), iter(words)
        for word in rest:
            flag, equals, value = word.partition("=")
            if word in ("-m", "--multirun"):
                flags["multirun"] = True
            elif flag in _FLAGS:
                flags[_FLAGS[flag]] = value if equals else next(rest, "")
                if not flags[_FLAGS[flag]]:
                    raise NarSimError(f"{flag} needs a value, as in --config-dir DIR or --cfg job.")
            else:
                overrides.append(_split(word))
        if flags.get("cfg", "job") != "job":
            raise NarSimError("--cfg takes only job, which prints the settings and stops.")
        return cls(overrides, **flags)

    def combinations(self) -> Iterator[tuple[str, Self]]:
        """Every combination of the swept values, each named by the overrides that set it apart."""
        options = [[(key, choice) for choice in _choices(key, value)] for key, value in self.overrides]
        for chosen in product(*options):
            swept = [one for one, choices in zip(chosen, options, strict=True) if len(choices) > 1]
            yield " ".join(f"{key}={value}" for key, value in swept), replace(self, overrides=chosen)


def text_value(value: str) -> str | None:
    """For a setting that is text, such as a path: nothing in it is syntax, but `null` and quotes round it."""
    if _exists(value) and value != "null":
        return value
    if value in ("null", "None"):
        return None
    is_quoted = len(value) > 1 and value[0] == value[-1] in "'\"" and value[0] not in value[1:-1]
    return value[1:-1] if is_quoted else value


def any_value(value: str) -> Any:
    """A list of texts, a mapping, or text. Numbers and flags are converted later, by their setting's type."""
    if _exists(value) or (value[:1], value[-1:]) not in (("[", "]"), ("{", "}")):
        return text_value(value)
    if value[0] == "{":
        return typed_value(value)
    items = [
        given or quoted(bare.strip()) for given, bare in _ITEM.findall(value[1:-1]) if given or bare.strip()
    ]
    return typed_value(f"[{','.join(items)}]")


def typed_value(value: str) -> Any:
    """As Hydra reads it, for a setting whose type narsim does not know. What Hydra refuses is text."""
    with suppress(HydraException):
        override = OverridesParser.create().parse_override(f"key={value}")
        if not override.is_sweep_override() and value != "None":
            return override.value()
    return text_value(value)


def _split(argument: str) -> tuple[str, str]:
    if argument.startswith("~"):
        return argument[1:].partition("=")[0], "null"
    key, equals, value = argument.partition("=")
    if not equals:  # it is not repeated: it could be a key
        raise NarSimError("Write each setting as name=value, and quote a value that has spaces. See --help.")
    return key.lstrip("+-"), value


def _choices(key: str, value: str) -> list[str]:
    if key != "output" and not _exists(value):
        with suppress(HydraException):
            override = OverridesParser.create().parse_override(f"key={value}")
            if override.is_discrete_sweep():
                return list(override.sweep_string_iterator())
    return [value]


def _exists(path: str) -> bool:
    return bool(path) and os.path.exists(expand(path))  # noqa: PTH110 - Path raises on odd names

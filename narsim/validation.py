"""Turn plain data, from a config or a checkpoint, into typed dataclasses, and say what is wrong with it."""

import difflib
from collections.abc import Collection, Iterable, Sequence
from dataclasses import fields, is_dataclass
from typing import Any, TypeVar, get_args, get_type_hints

from pydantic import TypeAdapter, ValidationError

from narsim.errors import NarSimError
from narsim.progress import log

Built = TypeVar("Built")
OTHER_KEYS = {"other_keys": True}  # as a field's metadata


def build(cls: type[Built], data: Any, where: str = "") -> Built:
    """Check and convert `data`. Errors name the key, below `where`, and never quote the value."""
    data = _known_keys(cls, data, where)
    try:
        return TypeAdapter(cls).validate_python(data)
    except ValidationError as error:
        fault = error.errors()[0]
        key = ".".join(filter(None, [where, *(str(part) for part in fault["loc"] if _is_key(part))]))
        cause = "is required" if fault["type"] == "missing" else fault["msg"].removeprefix("Input ")
        raise NarSimError(f"{key or 'The content'} {cause.split(', unable')[0]}.") from None


def unknown_setting(name: str, valid: Iterable[str]) -> NarSimError:
    """An error that offers a valid name, if one is near."""
    names = list(valid)
    nearest = [one for one in names if one.endswith(f".{name}")] or difflib.get_close_matches(name, names, 1)
    advice = f"Did you mean {nearest[0]}?" if nearest else "--help lists the settings."
    return NarSimError(f"Unknown setting {name}. {advice}")


def unknown_choice(what: str, name: str, valid: Iterable[str]) -> NarSimError:
    """An error that lists the choices, and points one out only if `name` looks like its misspelling."""
    choices = list(valid)
    hint = "".join(f" Did you mean {one}?" for one in difflib.get_close_matches(name, choices, 1, 0.8))
    return NarSimError(f"Unknown {what} {name}.{hint} The choices are {', '.join(choices)}.")


def listed(value: Any, what: str = "", choices: Collection[str] = ()) -> list[str]:
    """A setting that takes one name or several, each checked against `choices` if there are any."""
    names = list(dict.fromkeys([value] if isinstance(value, str) else value or []))
    if choices and (wrong := [name for name in names if name not in choices]):
        raise unknown_choice(what, wrong[0], choices)
    return names


def changed(section: str, settings: Any, *but: str) -> list[str]:
    """The dotted names of a dataclass's fields that are not at their defaults."""
    return [
        f"{section}.{field.name}"
        for field in fields(settings)
        if field.name not in but and getattr(settings, field.name) != field.default
    ]


def warn_unused(names: Sequence[str], reason: str) -> None:
    """No setting is ignored in silence. `reason` ends the sentence, as in "without logger=wandb"."""
    if names:
        log.warning("%s %s no effect %s.", ", ".join(names), "has" if len(names) == 1 else "have", reason)


def _known_keys(cls: Any, data: Any, where: str) -> Any:
    """Refuse a key that is no field, unless the dataclass has a field marked `OTHER_KEYS` to hold it."""
    cls = next((option for option in (cls, *get_args(cls)[:1]) if is_dataclass(option)), None)
    if cls is None or not isinstance(data, dict):
        return data
    prefix, hints = f"{where}." if where else "", get_type_hints(cls)
    names = [field.name for field in fields(cls) if field.metadata != OTHER_KEYS]
    known = {key: _known_keys(hints[key], data[key], prefix + key) for key in data if key in names}
    others = {key: value for key, value in data.items() if key not in names}
    if holders := [field.name for field in fields(cls) if field.metadata == OTHER_KEYS]:
        return known | {holders[0]: others}
    if others:
        raise unknown_setting(f"{prefix}{next(iter(others))}", (prefix + name for name in names))
    return known


def _is_key(part: str | int) -> bool:
    """Pydantic also lists the branch of a union among an error's keys."""
    return isinstance(part, int) or (part.isidentifier() and part not in ("str", "int", "float"))

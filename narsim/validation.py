"""Turn plain data, from a config or a checkpoint, into typed dataclasses."""

import difflib
from collections.abc import Iterable, Sequence
from dataclasses import fields, is_dataclass
from typing import Any, TypeVar, get_args, get_type_hints

from pydantic import TypeAdapter, ValidationError

from narsim.errors import NarSimError
from narsim.progress import log

Built = TypeVar("Built")


def build(cls: type[Built], data: Any, where: str = "") -> Built:
    """Check and convert `data`. Errors name the key, below `where`, and never quote the value."""
    _refuse_unknown(cls, data, where)
    try:
        return TypeAdapter(cls).validate_python(data)
    except ValidationError as error:
        fault = error.errors()[0]
        key = ".".join(filter(None, [where, *(str(part) for part in fault["loc"] if _is_key(part))]))
        cause = "is required" if fault["type"] == "missing" else fault["msg"].removeprefix("Input ")
        raise NarSimError(f"{key or 'The content'} {cause.split(', unable')[0]}.") from None


def unknown(what: str, name: str, valid: Iterable[str]) -> NarSimError:
    """An error that offers the nearest valid name."""
    choices = list(valid)
    same_ending = [choice for choice in choices if choice.endswith(f".{name}")]
    nearest = same_ending or difflib.get_close_matches(name, choices, n=1, cutoff=0)
    return NarSimError(f"Unknown {what} {name}." + (f" Did you mean {nearest[0]}?" if nearest else ""))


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


def _refuse_unknown(cls: Any, data: Any, where: str) -> None:
    cls = next((option for option in (cls, *get_args(cls)[:1]) if is_dataclass(option)), None)
    if cls is None or not isinstance(data, dict):
        return
    prefix, hints = f"{where}." if where else "", get_type_hints(cls)
    names = [field.name for field in fields(cls)]
    for key, value in data.items():
        if key not in names:
            raise unknown("setting", f"{prefix}{key}", (prefix + name for name in names))
        _refuse_unknown(hints[key], value, prefix + key)


def _is_key(part: str | int) -> bool:
    """Pydantic also lists the branch of a union among an error's keys."""
    return isinstance(part, int) or (part.isidentifier() and part not in ("str", "int", "float"))

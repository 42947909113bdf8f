"""A base for frozen dataclasses of settings, which checks their fields and knows which were given."""

from collections.abc import Callable, Iterable
from dataclasses import fields, replace
from functools import cache
from typing import Any, ClassVar, Self, get_type_hints

from pydantic import GetCoreSchemaHandler, TypeAdapter, ValidationError
from pydantic_core import core_schema

from narsim.errors import NarSimError


class CheckedSettings:
    """`given` names the fields that were passed. `dataclasses.replace` passes them all."""

    section: ClassVar[str]  # what the user types before the dot
    given: frozenset[str]

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        self = super().__new__(cls)
        vars(self)["given"] = frozenset([*list(_adapters(cls))[: len(args)], *kwargs])
        return self

    def __post_init__(self) -> None:
        for name in _adapters(type(self)):
            vars(self)[name] = self._checked(name, getattr(self, name), strict=True)

    def with_defaults(self, **values: Any) -> Self:
        """A copy that takes these values for the fields that were not given."""
        changes = {name: value for name, value in values.items() if name not in self.given}
        filled = replace(self, **changes)  # type: ignore[type-var]
        vars(filled)["given"] = self.given
        return filled

    def changed(self, names: Iterable[str]) -> list[str]:
        """Those of these settings that differ from their defaults, as the user types them."""
        defaults = {field.name: field.default for field in fields(self)}  # type: ignore[arg-type]
        return [f"{self.section}.{name}" for name in names if getattr(self, name) != defaults[name]]

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: GetCoreSchemaHandler) -> Any:
        """Pydantic bypasses the constructor, and would leave `given` empty."""
        return core_schema.no_info_before_validator_function(cls._from_config, handler(source))

    @classmethod
    def _from_config(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        return cls(**{name: cls._checked(name, value, strict=False) for name, value in data.items()})

    @classmethod
    def _checked(cls, name: str, value: Any, strict: bool) -> Any:
        """The error does not quote the value, which could be a key."""
        try:
            return _adapters(cls)[name].validate_python(value, strict=strict)
        except ValidationError as error:
            rule = error.errors()[0]["msg"].split("should ")[-1].split(", unable")[0]
            raise NarSimError(f"{cls.section}.{name} must {rule}.") from None


def _make_adapters(cls: Any) -> dict[str, TypeAdapter[Any]]:
    hints = get_type_hints(cls, include_extras=True)
    return {field.name: TypeAdapter(hints[field.name]) for field in fields(cls)}


_adapters: Callable[[type], dict[str, TypeAdapter[Any]]] = cache(_make_adapters)

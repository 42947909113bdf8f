"""Features by their `kind`: narsim's own, those of imported modules, and those of installed plug-ins."""

import importlib
import pkgutil
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import fields, replace
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

import narsim.features
from narsim.encoders.settings import ModelSpec
from narsim.errors import NarSimError, first_line
from narsim.features.base import Feature
from narsim.validation import build, unknown_choice

ENTRY_POINTS = "narsim.features"


def load_plugins(modules: Iterable[str]) -> None:
    """Import modules that define features. The working folder is searched last."""
    for module in modules:
        if str(Path.cwd()) not in sys.path:
            sys.path.append(str(Path.cwd()))
        _import(module.removesuffix(".py"))


def find_kind(kind: str) -> type[Feature] | None:
    """Installed plug-ins are imported only for a kind that nothing else defines."""
    for module in pkgutil.iter_modules(narsim.features.__path__, "narsim.features."):
        importlib.import_module(module.name)
    if not any(cls.kind == kind for cls in _defined()):
        for entry in entry_points(group=ENTRY_POINTS):
            _import(entry.module)
    found = [cls for cls in _defined() if cls.kind == kind]
    plugins = [module for module in map(plugin_of, found) if module]
    if 0 < len(plugins) < len(found):
        raise NarSimError(f"{plugins[0]} defines the kind {kind}, which is narsim's own. Rename it.")
    return found[-1] if found else None  # a class that is defined again, as in a notebook, takes over


def feature_class(kind: str) -> type[Feature]:
    if found := find_kind(kind):
        return found
    error = unknown_choice("kind of feature", kind, sorted({cls.kind for cls in _defined()}))
    raise NarSimError(f"{error} For one of your own, add plugins=[MODULE].")


def plugin_of(cls: type[Feature]) -> str | None:
    """The module that a feature comes from, unless it is narsim's own."""
    return None if cls.__module__.startswith("narsim.features.") else cls.__module__


def make_feature(kind: str, settings: Mapping[str, Any], where: str) -> Feature:
    return build(feature_class(kind), dict(settings), where)


def models_of(feature: Feature) -> dict[str, ModelSpec]:
    """The models that a feature runs, by the name of their setting."""
    values = {field.name: getattr(feature, field.name) for field in fields(feature)}
    return {name: value for name, value in values.items() if isinstance(value, ModelSpec)}


def with_models(feature: Feature, change: Callable[[ModelSpec], Any]) -> Feature:
    """The feature with `change` applied to each of its models."""
    return replace(feature, **{name: change(spec) for name, spec in models_of(feature).items()})


def _import(module: str) -> None:
    try:
        importlib.import_module(module)
    except (ImportError, TypeError, ValueError) as error:
        raise NarSimError(f"Cannot import the plug-in {module}: {first_line(error)}") from error


def _defined(parent: Any = Feature) -> Iterator[type[Feature]]:
    for child in parent.__subclasses__():
        if "kind" in vars(child):
            yield child
        yield from _defined(child)

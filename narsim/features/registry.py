"""Features by their `kind`. A file in this package that defines one is all it takes to register it."""

import importlib
import pkgutil
from collections.abc import Callable, Iterator, Mapping
from dataclasses import fields, replace
from typing import Any

import narsim.features
from narsim.encoders.settings import ModelSpec
from narsim.features.base import Feature
from narsim.validation import build, unknown


def feature_class(kind: str) -> type[Feature]:
    for module in pkgutil.iter_modules(narsim.features.__path__):
        importlib.import_module(f"narsim.features.{module.name}")
    kinds = {cls.kind: cls for cls in _descendants(Feature) if "kind" in vars(cls)}
    if kind not in kinds:
        raise unknown("kind of feature", kind, kinds)
    return kinds[kind]


def make_feature(kind: str, settings: Mapping[str, Any], where: str) -> Feature:
    return build(feature_class(kind), dict(settings), where)


def models_of(feature: Feature) -> dict[str, ModelSpec]:
    """The models that a feature runs, by the name of their setting."""
    values = {field.name: getattr(feature, field.name) for field in fields(feature)}
    return {name: value for name, value in values.items() if isinstance(value, ModelSpec)}


def with_models(feature: Feature, change: Callable[[ModelSpec], Any]) -> Feature:
    """The feature with `change` applied to each of its models."""
    return replace(feature, **{name: change(spec) for name, spec in models_of(feature).items()})


def _descendants(cls: Any) -> Iterator[type[Feature]]:
    for child in cls.__subclasses__():
        yield child
        yield from _descendants(child)

"""The settings that commands share, as in `configs/parts/`."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from narsim.cards.supply import CardSettings
from narsim.encoders.runtime import Runtime
from narsim.encoders.settings import Compute
from narsim.judge.judge import Usage
from narsim.judge.settings import CascadeSettings, JudgeSettings
from narsim.predictor import NarSim
from narsim.progress import log
from narsim.training.design import TiebreakSettings


@dataclass(frozen=True)
class CacheSettings:
    dir: str | None


@dataclass(frozen=True)
class ReadsStories:
    cache: CacheSettings
    compute: Compute
    columns: dict[str, str | None]
    plugins: str | list[str] | None = field(default=None, kw_only=True)
    runtime: Runtime = field(default=Runtime(), kw_only=True)


@dataclass(frozen=True)
class UsesLLM(ReadsStories):
    dry_run: bool
    judge: JudgeSettings
    cards: CardSettings


@dataclass(frozen=True)
class OneByOne(UsesLLM):
    """For a command that runs a checkpoint on single stories."""

    checkpoint: str | list[str] | None
    aspect: str | None = field(default=None, kw_only=True)


@dataclass(frozen=True)
class AsksJudge(UsesLLM):
    cascade: CascadeSettings


@dataclass(frozen=True)
class GivesVerdicts(AsksJudge, OneByOne):
    tiebreak: TiebreakSettings


def resources(settings: ReadsStories) -> dict[str, Any]:
    """Where models run and results are kept, as keyword arguments."""
    return {"cache_dir": settings.cache.dir, "compute": settings.compute, "runtime": settings.runtime}


def load_reader(settings: OneByOne, **others: Any) -> NarSim:
    options: dict[str, Any] = resources(settings) | {"cascade": CascadeSettings(enabled=False)} | others
    return NarSim.load(
        settings.checkpoint, judge=settings.judge, cards=settings.cards, aspect=settings.aspect, **options
    )


def load_model(settings: GivesVerdicts) -> NarSim:
    tiebreak = settings.tiebreak
    return load_reader(
        settings, cascade=settings.cascade, tiebreak=tiebreak.enabled, epsilon=tiebreak.epsilon
    )


@contextmanager
def reporting_usage(usage: Usage | None) -> Iterator[None]:
    """End with what the LLM cost, also when the run fails."""
    try:
        yield
    finally:
        if usage:
            log.info("%s", usage)

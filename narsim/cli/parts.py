"""The settings that commands share, as in `configs/parts/`."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from narsim.encoders.runtime import Runtime
from narsim.encoders.settings import Compute
from narsim.judge.judge import Judge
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
class AsksJudge(ReadsStories):
    dry_run: bool
    cascade: CascadeSettings
    judge: JudgeSettings


@dataclass(frozen=True)
class GivesVerdicts(AsksJudge):
    checkpoint: str | list[str] | None
    tiebreak: TiebreakSettings


def resources(settings: ReadsStories) -> dict[str, Any]:
    """Where models run and results are kept, as keyword arguments."""
    return {"cache_dir": settings.cache.dir, "compute": settings.compute, "runtime": settings.runtime}


def load_model(settings: GivesVerdicts) -> NarSim:
    return NarSim.load(
        settings.checkpoint,
        tiebreak=settings.tiebreak.enabled,
        epsilon=settings.tiebreak.epsilon,
        judge=settings.judge,
        cascade=settings.cascade,
        **resources(settings),
    )


@contextmanager
def reporting_usage(judge: Judge | None) -> Iterator[None]:
    """End with what the judge cost, also when the run fails."""
    try:
        yield
    finally:
        if judge:
            log.info("%s", judge.usage)

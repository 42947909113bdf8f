"""The settings that commands share, as in `configs/parts/`, and what they build."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from narsim.data.named import find_triples
from narsim.data.readers import TripleFile
from narsim.encoders.encoders import Encoders
from narsim.encoders.runtime import Runtime
from narsim.encoders.settings import Compute
from narsim.errors import NarSimError
from narsim.judge.judge import Judge
from narsim.judge.settings import CascadeSettings, JudgeSettings
from narsim.model.catalogue import open_checkpoint
from narsim.paths import cache_folder, shipped
from narsim.predictor import NarSim
from narsim.progress import log
from narsim.validation import unknown


@dataclass(frozen=True)
class CacheSettings:
    dir: str | None

    @property
    def folder(self) -> Path:
        return cache_folder(self.dir)


@dataclass(frozen=True)
class TiebreakSettings:
    enabled: bool | None
    epsilon: float | None


@dataclass(frozen=True)
class Encoding:
    """For a command that reads stories and runs models."""

    cache: CacheSettings
    compute: Compute
    columns: dict[str, str | None]
    runtime: Runtime = field(default=Runtime(), kw_only=True)

    def encoders(self) -> Encoders:
        return self.runtime.encoders(self.cache.folder, self.compute)

    def triples(self, name: str, labelled: bool = False, skip_bad: bool = False) -> TripleFile:
        """A checked file. The user's column names do not apply to official or bundled data."""
        path = find_triples(name)
        columns = self.columns if path == Path(name) or name.startswith("~") else None
        return TripleFile(path, labelled=labelled, columns=columns, skip_bad=skip_bad)


@dataclass(frozen=True)
class Judging(Encoding):
    dry_run: bool
    cascade: CascadeSettings
    judge: JudgeSettings


@dataclass(frozen=True)
class Deciding(Judging):
    """For a command that runs a checkpoint on triples."""

    checkpoint: str | None
    tiebreak: TiebreakSettings

    def model(self) -> NarSim:
        checkpoint = open_checkpoint(self.checkpoint).with_tiebreak(
            self.tiebreak.enabled, self.tiebreak.epsilon
        )
        return NarSim(checkpoint, self.encoders(), self.cascade, self.judge)


def listed(value: str | list[str] | None, what: str = "", choices: Collection[str] = ()) -> list[str]:
    """A setting that takes one name or several, each checked against `choices` if there are any."""
    names = list(dict.fromkeys([value] if isinstance(value, str) else value or []))
    if choices and (wrong := [name for name in names if name not in choices]):
        raise unknown(what, wrong[0], choices)
    return names


def refuse_shipped(output: Path) -> None:
    if output.resolve().is_relative_to(shipped("checkpoints").resolve()):
        raise NarSimError(f"{output} is among the shipped checkpoints. Name another output.")


@contextmanager
def reporting_usage(judge: Judge | None) -> Iterator[None]:
    """End with what the judge cost, also when the run fails."""
    try:
        yield
    finally:
        if judge:
            log.info("%s", judge.usage)

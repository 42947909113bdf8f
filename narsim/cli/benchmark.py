"""`narsim benchmark`"""

import shlex
from dataclasses import dataclass

from narsim.cli.arguments import Arguments
from narsim.cli.parts import ReadsStories
from narsim.cli.train import parse_design
from narsim.data.labelled import LabelledSet
from narsim.evaluation.designs import benchmark
from narsim.paths import cache_folder
from narsim.progress import show
from narsim.report.designs import benchmark_text
from narsim.training.design import Design


@dataclass(frozen=True)
class DataSettings:
    train: str | list[str]
    val: str


@dataclass(frozen=True)
class Settings(ReadsStories, Design):
    data: DataSettings
    against: str | None
    arguments: Arguments


def run(settings: Settings) -> None:
    training = LabelledSet.read(settings.data.train, settings.columns)
    validation = LabelledSet.read(settings.data.val, settings.columns)
    # The trainer preset and the seed say how to measure, so they are the baseline's too.
    shared = [(key, value) for key, value in settings.arguments.overrides if key in ("trainer", "seed")]
    own = Arguments.parse(shlex.split(settings.against or ""))
    config_dir = own.config_dir or settings.arguments.config_dir
    baseline = parse_design(Arguments([*shared, *own.overrides], config_dir), "against")
    encoders = settings.runtime.encoders(cache_folder(settings.cache.dir), settings.compute)
    show(benchmark_text(benchmark(baseline, Design.within(settings), training, validation, encoders)))

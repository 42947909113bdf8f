"""`narsim benchmark`"""

import shlex
from dataclasses import dataclass, replace

from narsim.cli import train
from narsim.cli.config import configure
from narsim.cli.design import Designing
from narsim.cli.labelled import labelled_set
from narsim.cli.parts import Encoding, listed
from narsim.evaluation.designs import benchmark
from narsim.report.designs import benchmark_text


@dataclass(frozen=True)
class DataSettings:
    train: str | list[str]
    val: str


@dataclass(frozen=True)
class Settings(Encoding, Designing):
    data: DataSettings
    against: str


def run(settings: Settings) -> None:
    training = labelled_set(settings, listed(settings.data.train))
    validation = labelled_set(settings, [settings.data.val])
    other = configure("train", train.Settings, shlex.split(settings.against))
    same_folds = replace(other, trainer=settings.trainer, seed=settings.seed)
    baseline, candidate = same_folds.design(), settings.design()
    result = benchmark(baseline, candidate, training, validation, settings.encoders(), settings.seed)
    print(benchmark_text(result))

"""`narsim train`"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from narsim.cli.arguments import Arguments
from narsim.cli.config import configure
from narsim.cli.parts import AsksJudge, reporting_usage, resources
from narsim.cli.summary import predict_command, ranking, summary
from narsim.features.registry import load_plugins
from narsim.progress import show
from narsim.training.design import Design, Folds
from narsim.training.experiment import refuse_untrainable
from narsim.training.loggers import LoggerSettings
from narsim.validation import listed, warn_unused

if TYPE_CHECKING:  # Lightning takes seconds to import, so a mistyped setting does not wait for it
    from narsim.training.datamodule import TripleDataModule


@dataclass(frozen=True)
class DataSettings:
    train: str | list[str] | None
    val: str | None
    skip_bad: bool


@dataclass(frozen=True)
class Settings(AsksJudge, Design):
    output: str | None
    resume: str | None
    data: DataSettings
    logger: LoggerSettings
    checkpoint: str | None = None  # set by a preset; `none` means that it has no ranker


def run(settings: Settings) -> None:
    data = _data(settings)
    if settings.dry_run:
        show(data.estimate())
        return
    from narsim.training.train import train

    with reporting_usage(data.usage):
        model = train(data, settings.output, resume=settings.resume, logger=settings.logger)
    show(summary(model.checkpoint))
    show(predict_command(settings, model.checkpoint))


def run_sweep(runs: Sequence[tuple[str, Settings]]) -> None:
    from narsim.training.sweep import SweepRun, sweep

    def prepared() -> Iterator[SweepRun]:
        for name, settings in runs:
            data = _data(settings)
            with reporting_usage(data.usage):
                yield SweepRun(name, data, settings.logger, settings.resume)

    first_name, first = runs[0]
    if first.dry_run:
        show("\n".join(str(_data(settings).estimate()) for _, settings in runs))
        return
    sweeps_folds = any(f"trainer.{key}=" in first_name for key in Folds.__annotations__)
    results = sweep(prepared(), first.output, own_folds=sweeps_folds)
    best_name, best = results[0]
    show(ranking(results))
    show(predict_command(dict(runs)[best_name], best))


def parse_design(arguments: Arguments, where: str) -> Design:
    """A design from settings of this command, which the setting `where` of another command holds."""
    settings = configure("train", Settings, arguments)
    load_plugins(listed(settings.plugins))
    others = [key for key, _ in arguments.overrides if not shapes_design(key)]
    warn_unused(others, f"in {where}=, which changes only the features and the ranker")
    return Design.within(settings)


def shapes_design(setting: str) -> bool:
    return re.split("[.=]", setting.lstrip("+~-"))[0] in ("experiment", "plugins", *Design.__annotations__)


def _data(settings: Settings) -> "TripleDataModule":
    refuse_untrainable(settings.checkpoint)
    from narsim.training.datamodule import TripleDataModule

    return TripleDataModule(
        settings.data.train or None,
        settings.data.val,
        Design.within(settings),
        columns=settings.columns,
        skip_bad=settings.data.skip_bad,
        judge=settings.judge,
        cascade=settings.cascade,
        cards=settings.cards,
        **resources(settings),
    )

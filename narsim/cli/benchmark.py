"""`narsim benchmark`"""

import shlex
from dataclasses import dataclass

from narsim.cards.supply import stories_in
from narsim.cli.arguments import Arguments
from narsim.cli.parts import UsesLLM, reporting_usage
from narsim.cli.train import parse_design
from narsim.data.labelled import LabelledSet
from narsim.evaluation.designs import benchmark
from narsim.judge.judge import Estimate
from narsim.judge.settings import CascadeSettings
from narsim.model.llm_work import LLMWork
from narsim.paths import cache_folder
from narsim.progress import show
from narsim.report.designs import benchmark_text
from narsim.training.design import Design


@dataclass(frozen=True)
class DataSettings:
    train: str | list[str]
    val: str


@dataclass(frozen=True)
class Settings(UsesLLM, Design):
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
    candidate, no_votes = Design.within(settings), CascadeSettings(enabled=False)
    work = LLMWork.of(settings.judge, no_votes, settings.cards, baseline.reads_cards or candidate.reads_cards)
    cards = work.open_cards(encoders)
    if settings.dry_run:
        show(cards.estimate(stories_in([*training.triples, *validation.triples])) if cards else Estimate())
        return
    with reporting_usage(work.usage if work.is_needed else None):
        show(benchmark_text(benchmark(baseline, candidate, training, validation, encoders, cards)))

"""`narsim tune`"""

import shlex
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from narsim.cards.card import Card
from narsim.cli.parts import ReadsStories
from narsim.data.bundled import GROUPS
from narsim.data.named import find_triples
from narsim.encoders.adapter import adapter_base, find_adapter
from narsim.encoders.settings import ModelSpec
from narsim.errors import NarSimError
from narsim.files.atomic import check_writable
from narsim.model.catalogue import open_checkpoint, refuse_shipped
from narsim.paths import cache_folder, expand
from narsim.progress import show
from narsim.training.design import Seed
from narsim.training.loggers import LoggerSettings, checked_logger, run_logger
from narsim.training.tuning.groups import read_groups
from narsim.training.tuning.settings import TuningSettings
from narsim.validation import listed


@dataclass(frozen=True)
class EncoderSettings:
    name: str
    revision: str | None
    prefix: str | None
    adapter: str | None


@dataclass(frozen=True)
class DataSettings:
    train: str | list[str]
    skip_bad: bool


@dataclass(frozen=True)
class Settings(ReadsStories):
    output: str
    resume: str | None
    seed: Seed
    data: DataSettings
    encoder: EncoderSettings
    teacher: str | None
    tuning: TuningSettings
    logger: LoggerSettings


def run(settings: Settings) -> None:
    data, output = settings.data, expand(settings.output)
    names = listed(data.train)
    paths = [GROUPS if name == "groups" and not Path(name).exists() else find_triples(name) for name in names]
    resume = expand(settings.resume) if settings.resume else None
    if resume and not resume.is_file():
        raise NarSimError(f"resume={resume}: there is no such file.")
    refuse_shipped(output)
    check_writable([output], paths)
    groups = [group for path in paths for group in read_groups(path, settings.columns, data.skip_bad)]
    arcs = [arc for group in groups for arc in group]
    if len(arcs) < 2 or not any(arc.card != Card() or len(arc.stories) > 1 for arc in arcs):
        raise NarSimError("Tuning needs at least two arcs, and one with a card or with two stories.")
    has_cards = any(arc.card != Card() for arc in arcs)
    if not settings.tuning.layers and (settings.teacher or not (has_cards and settings.tuning.head_weight)):
        raise NarSimError(
            "With tuning.layers=0 only heads learn. That needs cards, a head_weight and no teacher."
        )
    teacher = open_checkpoint(settings.teacher) if settings.teacher else None
    if teacher and teacher.needs_cards:
        raise NarSimError(f"teacher={settings.teacher} reads cards. Name a checkpoint that needs no LLM.")
    spec = ModelSpec(**asdict(settings.encoder)).pinned()
    spec = replace(spec, adapter=find_adapter(spec.adapter, spec.name))
    if settings.encoder.adapter and not (spec.adapter and adapter_base(spec.adapter) == spec.name):
        raise NarSimError(f"encoder.adapter={settings.encoder.adapter} is no adapter for {spec.name}.")

    from narsim.training.tuning.tune import tune

    encoders = settings.runtime.encoders(cache_folder(settings.cache.dir), settings.compute)
    with run_logger(
        checked_logger(settings.logger), output.parent, "tune", asdict(settings.tuning)
    ) as logger:
        heads = tune(groups, spec, settings.tuning, encoders, output, settings.seed, logger, resume, teacher)
    overrides = [f"encoder.name={spec.name}", f"encoder.adapter={output}"]
    show(f"Tuned on {sum(len(arc.stories) for arc in arcs)} stories. Heads: {', '.join(heads) or 'none'}.")
    show(f"Saved to {output}. Train with:")
    show(f"  {shlex.join(['narsim', 'train', *overrides])}")

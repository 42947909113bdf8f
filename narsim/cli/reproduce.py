"""`narsim reproduce`"""

import re
from dataclasses import dataclass

from narsim.cli import train
from narsim.cli.config import configure
from narsim.cli.labelled import labelled_set
from narsim.cli.parts import Judging, listed, reporting_usage
from narsim.data.named import find_triples
from narsim.errors import NarSimError
from narsim.evaluation.experiments.judges import find_judges
from narsim.evaluation.experiments.reproduce import EXPERIMENTS, reproduce
from narsim.evaluation.names import printable, short_name
from narsim.report.folder import ReportFolder
from narsim.report.reproduction import RESULTS, report_reproduction
from narsim.validation import changed, warn_unused

_SHAPES_A_RANKER = re.compile(
    r"[+~-]*(experiment|features|encoder|cross_encoder|ranker|trainer|seed|plugins)\b"
)


@dataclass(frozen=True)
class DataSettings:
    train: str | list[str]


@dataclass(frozen=True)
class EncoderSettings:
    name: str | None


@dataclass(frozen=True)
class Settings(Judging):
    input: str
    output: str
    experiments: str | list[str]
    data: DataSettings
    encoder: EncoderSettings
    design: str | list[str]
    naive_model: str | None


def run(settings: Settings) -> None:
    chosen = listed(settings.experiments, "experiment", EXPERIMENTS)
    designs = _designs(settings, chosen)
    sources = listed(settings.data.train) if designs else []
    if not chosen or (designs and not sources):
        raise NarSimError(f"{'data.train' if chosen else 'experiments'}= lists nothing.")
    _warn_of_unused(settings, chosen)
    folder = ReportFolder(settings.output, RESULTS, [find_triples(one) for one in (settings.input, *sources)])
    scored, training = labelled_set(settings, [settings.input]), labelled_set(settings, sources)
    judges = find_judges(
        chosen,
        scored.triples,
        settings.judge,
        settings.cascade,
        settings.cache.folder,
        settings.naive_model,
        settings.compute,
    )
    if settings.dry_run:
        print(judges.estimate(scored.triples))
        return

    built = {name: one.design() for name, one in designs.items()}
    with reporting_usage(next(iter(judges.by_part.values()), None)):
        results = reproduce(scored, training, built, judges, settings.encoders(), _changes(settings, chosen))
    print(report_reproduction(results, folder))


def _designs(settings: Settings, chosen: list[str]) -> dict[str, train.Settings]:
    encoder = [f"encoder.name={settings.encoder.name}"] if settings.encoder.name else []
    arguments = {"duluth": ["experiment=duluth", *encoder], "ours": [*encoder, *listed(settings.design)]}
    return {name: configure("train", train.Settings, arguments[name]) for name in arguments if name in chosen}


def _changes(settings: Settings, chosen: list[str]) -> list[str]:
    name = settings.encoder.name if {"duluth", "ours"} & set(chosen) else None
    design = filter(_SHAPES_A_RANKER.match, listed(settings.design) if "ours" in chosen else [])
    encoder = [f"encoder.name={short_name(name)}"] if name else []
    return [*encoder, *(f"{printable(one)} (ours)" for one in design)]


def _warn_of_unused(settings: Settings, chosen: list[str]) -> None:
    if "ours" in chosen:
        others = [one.partition("=")[0] for one in listed(settings.design) if not _SHAPES_A_RANKER.match(one)]
        warn_unused(others, "in design=, which changes only the features and the ranker")
    elif listed(settings.design):
        warn_unused(["design"], "without the experiment ours")
    if chosen == ["cicl26"]:
        fitting = ["data.train"] if listed(settings.data.train) not in ([], ["dev"]) else []
        fitting += ["encoder.name"] if settings.encoder.name else []
        fitting += changed("compute", settings.compute) + changed("runtime", settings.runtime)
        warn_unused(fitting, "in cicl26, which fits no ranker")

"""`narsim reproduce`"""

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
    folder = ReportFolder(settings.output, RESULTS, [find_triples(one) for one in (settings.input, *sources)])
    scored, training = labelled_set(settings, [settings.input]), labelled_set(settings, sources)
    judges = find_judges(
        chosen, scored.triples, settings.judge, settings.cascade, settings.cache.folder, settings.naive_model
    )
    if settings.dry_run:
        print(judges.estimate(scored.triples))
        return

    built = {name: one.design() for name, one in designs.items()}
    with reporting_usage(next(iter(judges.by_part.values()), None)):
        results = reproduce(scored, training, built, judges, settings.encoders(), _changes(settings))
    print(report_reproduction(results, folder))


def _designs(settings: Settings, chosen: list[str]) -> dict[str, train.Settings]:
    encoder = [f"encoder.name={settings.encoder.name}"] if settings.encoder.name else []
    arguments = {"duluth": ["experiment=duluth", *encoder], "ours": [*encoder, *listed(settings.design)]}
    return {name: configure("train", train.Settings, arguments[name]) for name in arguments if name in chosen}


def _changes(settings: Settings) -> list[str]:
    encoder = [f"encoder.name={short_name(settings.encoder.name)}"] if settings.encoder.name else []
    return [*encoder, *(f"{printable(one)} (ours)" for one in listed(settings.design))]

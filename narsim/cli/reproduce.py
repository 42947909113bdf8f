"""`narsim reproduce`"""

from dataclasses import dataclass

from narsim.cards.supply import CardSupply, stories_in
from narsim.cli.arguments import Arguments
from narsim.cli.parts import AsksJudge, reporting_usage
from narsim.cli.train import parse_design, shapes_design
from narsim.data.labelled import LabelledSet
from narsim.data.named import find_triples
from narsim.errors import NarSimError
from narsim.evaluation.experiments.judges import find_judges
from narsim.evaluation.experiments.reproduce import EXPERIMENTS, reproduce
from narsim.files.names import printable, short_name
from narsim.judge.judge import Estimate
from narsim.model.llm_work import warn_of_unused_cards
from narsim.paths import cache_folder
from narsim.progress import show
from narsim.report.folder import ReportFolder
from narsim.report.reproduction import RESULTS, report_reproduction
from narsim.training.design import Design
from narsim.validation import changed, listed, warn_unused

_CHANGEABLE = {"ours", "graded"}  # by design=


@dataclass(frozen=True)
class DataSettings:
    train: str | list[str]


@dataclass(frozen=True)
class EncoderSettings:
    name: str | None


@dataclass(frozen=True)
class Settings(AsksJudge):
    input: str
    output: str
    experiments: str | list[str]
    data: DataSettings
    encoder: EncoderSettings
    design: str | list[str]
    naive_model: str | None
    arguments: Arguments


def run(settings: Settings) -> None:
    chosen = listed(settings.experiments, "experiment", EXPERIMENTS)
    designs = _designs(settings, chosen)
    sources = listed(settings.data.train) if designs else []
    if not chosen or (designs and not sources):
        raise NarSimError(f"{'data.train' if chosen else 'experiments'}= lists nothing.")
    _warn_of_unused(settings, chosen)
    folder = ReportFolder(settings.output, RESULTS, [find_triples(one) for one in (settings.input, *sources)])
    scored, cache_dir = LabelledSet.read(settings.input, settings.columns), cache_folder(settings.cache.dir)
    training = LabelledSet.read(sources, settings.columns) if sources else LabelledSet("", [])
    judges = find_judges(
        chosen,
        scored.triples,
        settings.judge,
        settings.cascade,
        cache_dir,
        settings.naive_model,
        settings.compute,
    )
    encoders = settings.runtime.encoders(cache_dir, settings.compute)
    reads_cards = any(one.reads_cards for one in designs.values())
    warn_of_unused_cards(settings.cards, reads_cards)
    cards = (
        CardSupply(settings.cards, settings.judge, cache_dir, encoders.compute, judges.usage)
        if reads_cards
        else None
    )
    if settings.dry_run:
        of_cards = cards.estimate(stories_in([*training.triples, *scored.triples])) if cards else Estimate()
        show(judges.estimate(scored.triples, training.triples) + of_cards)
        return

    with reporting_usage(judges.usage if judges.by_part or cards else None):
        results = reproduce(scored, training, designs, judges, encoders, _changes(settings, chosen), cards)
    show(report_reproduction(results, folder))


def _designs(settings: Settings, chosen: list[str]) -> dict[str, Design]:
    encoder = [("encoder.name", settings.encoder.name)] if settings.encoder.name else []
    changed_by_user = Arguments.parse(listed(settings.design)).overrides
    overrides = {"duluth": [("experiment", "duluth")], "ours": changed_by_user, "graded": changed_by_user}
    return {
        name: parse_design(Arguments([*encoder, *own], settings.arguments.config_dir), "design")
        for name, own in overrides.items()
        if name in chosen
    }


def _changes(settings: Settings, chosen: list[str]) -> list[str]:
    name = settings.encoder.name if set(chosen) - {"cicl26"} else None
    design = filter(shapes_design, listed(settings.design) if _CHANGEABLE & set(chosen) else [])
    encoder = [f"encoder.name={short_name(name)}"] if name else []
    return [*encoder, *(f"{printable(one)} (ours)" for one in design)]


def _warn_of_unused(settings: Settings, chosen: list[str]) -> None:
    if not _CHANGEABLE & set(chosen) and listed(settings.design):
        warn_unused(["design"], "without the experiment ours")
    if chosen == ["cicl26"]:
        fitting = ["data.train"] if listed(settings.data.train) not in ([], ["dev"]) else []
        fitting += ["encoder.name"] if settings.encoder.name else []
        fitting += changed("compute", settings.compute) + changed("runtime", settings.runtime)
        warn_unused(fitting, "in cicl26, which fits no ranker")

"""`narsim reproduce`"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from narsim.cli import train
from narsim.cli.config import configure
from narsim.cli.parts import Judging, listed, reporting_usage
from narsim.data.named import find_triples
from narsim.errors import NarSimError
from narsim.evaluation.exhibits import REPORT, Exhibit, output_folder, printable, write_exhibits, write_json
from narsim.evaluation.experiments import cicl26, duluth, ours
from narsim.evaluation.experiments.bench import Bench, Split
from narsim.evaluation.notes import data_notes
from narsim.evaluation.report import write_page
from narsim.judge.judge import Estimate, Judge, Usage
from narsim.model.checkpoint import row_digest
from narsim.progress import log

FORMAT, RESULTS = 1, "results.json"
EXPERIMENTS = ("duluth", "cicl26", "ours")
CASCADE, NAIVE, ROUTING = "the CICL26 cascade", "the CICL26 position-bias ablation", "routing to the judge"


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
    inputs = [find_triples(name) for name in (settings.input, *sources)]
    folder = output_folder(settings.output, RESULTS, inputs)
    split = Split(_name(settings.input), list(settings.triples(settings.input, labelled=True)))
    triples = [triple for name in sources for triple in settings.triples(name, labelled=True)]
    training = Split(" + ".join(map(_name, sources)), triples)
    judges, notes = _usable(_judges(settings, chosen), settings, split)
    if settings.dry_run:
        distinct = {judge.settings: judge for judge in reversed(judges.values())}  # routing can reuse votes
        print(sum((judge.estimate(split.triples) for judge in distinct.values()), Estimate()))
        return

    trained_on = set(map(row_digest, training.triples))
    seen = sum(row_digest(triple) in trained_on for triple in split.triples)
    notes += data_notes(split.triples, seen) + _changes(settings)
    with reporting_usage(next(iter(judges.values()), None)):
        exhibits = list(_exhibits(settings, split, training, designs, judges))
    results = {"format": FORMAT, "input": split.name, "n": len(split.triples), "seen": seen, "notes": notes}
    results["tables"] = {e.key: {"caption": e.caption, "rows": e.table.records()} for e in exhibits}
    write_exhibits(folder, exhibits, inputs)
    write_page(folder / REPORT, "Experiments", f"Scored on {split}", notes, exhibits)
    write_json(folder / RESULTS, results)
    for exhibit in exhibits:
        print(exhibit.title, exhibit.caption, exhibit.table.text(), sep="\n", end="\n\n")
    log.info("Wrote %s and %s, with the tables and figures beside them.", folder / RESULTS, folder / REPORT)


def _exhibits(
    settings: Settings,
    split: Split,
    training: Split,
    designs: dict[str, train.Settings],
    judges: dict[str, Judge],
) -> Iterator[Exhibit]:
    """The judges go first, so that a bad key does not wait for the encoders."""
    judged = {part: judge.judge(split.triples) for part, judge in judges.items()}
    if designs:
        from narsim.training.fitting import TrainingSet

        bench = Bench(split, TrainingSet(training.triples, settings.encoders()), training.name)
    if "duluth" in designs:
        yield from duluth.run(bench, designs["duluth"].design())
    for part, experiment in ((CASCADE, cicl26.cascade), (NAIVE, cicl26.position_bias)):
        if kept := {i: judgement for i, judgement in enumerate(judged.get(part, [])) if judgement}:
            answered = Split(split.name, [split.triples[i] for i in kept])
            yield from experiment(answered, list(kept.values()), judges[part].settings.model)
    if "ours" in designs:
        design = designs["ours"].design()
        yield from ours.run(bench, design)
        if ROUTING in judged:
            yield ours.routing(bench, design, judged[ROUTING], settings.judge.model)


def _designs(settings: Settings, chosen: list[str]) -> dict[str, train.Settings]:
    encoder = [f"encoder.name={settings.encoder.name}"] if settings.encoder.name else []
    arguments = {"duluth": ["experiment=duluth", *encoder], "ours": [*encoder, *listed(settings.design)]}
    return {name: configure("train", train.Settings, arguments[name]) for name in arguments if name in chosen}


def _changes(settings: Settings) -> list[str]:
    """So that a changed design is not taken for the published one."""
    encoder = [f"encoder.name={_name(settings.encoder.name)}"] if settings.encoder.name else []
    changes = ", ".join([*encoder, *(f"{printable(one)} (ours)" for one in listed(settings.design))])
    return [f"Changed from the presets: {changes}."] if changes else []


def _judges(settings: Settings, chosen: list[str]) -> dict[str, Judge]:
    """They share one count of calls, so that `judge.max_calls` bounds the whole run."""
    judge, cascade, wanted = settings.judge, settings.cascade, {}
    if "cicl26" in chosen:
        paper, every_vote = replace(judge, mode="votes", prompt="cicl26"), replace(cascade, early_stop=False)
        naive = replace(paper, prompt="naive", model=settings.naive_model or judge.model)
        wanted = {CASCADE: (paper, every_vote), NAIVE: (naive, replace(every_vote, votes=1, extra_votes=0))}
    if "ours" in chosen:
        wanted[ROUTING] = judge, cascade
    judges, usage = {part: Judge(*pair, settings.cache.folder) for part, pair in wanted.items()}, Usage()
    for one in judges.values():
        one.usage = usage
    return judges


def _usable(judges: dict[str, Judge], settings: Settings, split: Split) -> tuple[dict[str, Judge], list[str]]:
    """The judges that may be asked, and a note on the others."""
    if settings.judge.offline:
        estimates = {part: judge.estimate(split.triples) for part, judge in judges.items()}
        partial = settings.cascade.fallback
        skipped = [part for part, e in estimates.items() if e.min_calls and not (partial and e.stored)]
        reason = "some votes are not stored for this judge's URL, model and settings."
    else:
        skipped = [] if settings.cascade.enabled else list(judges)
        reason = "there is no judge. Set cascade.enabled=true, or judge.offline=true for imported votes."
    notes = [f"Skipped {', '.join(skipped)}: {reason}"] if skipped else []
    for note in notes:
        log.warning("%s", note)
    return {part: judge for part, judge in judges.items() if part not in skipped}, notes


def _name(source: str) -> str:
    return printable(Path(source).name)

"""`narsim evaluate`"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from narsim.cli.parts import Deciding, listed, reporting_usage
from narsim.data.named import find_triples
from narsim.data.triple import Triple
from narsim.evaluation.baselines import BASELINES, baseline
from narsim.evaluation.browser import browser_data
from narsim.evaluation.exhibits import REPORT, output_folder, printable, write_exhibits, write_json
from narsim.evaluation.groups import find_groups
from narsim.evaluation.notes import data_notes
from narsim.evaluation.presentation import exhibits_of
from narsim.evaluation.report import write_page
from narsim.evaluation.scoring import score
from narsim.evaluation.systems import System, labels_of, read_answers, variants
from narsim.judge.judge import Estimate
from narsim.model.decision import Verdict
from narsim.predictor import NarSim
from narsim.progress import log, progress_bar

METRICS = "metrics.json"


@dataclass(frozen=True)
class Settings(Deciding):
    input: str
    output: str
    predictions: str | list[str] | None
    baselines: str | list[str] | None


def run(settings: Settings) -> None:
    files, baselines = listed(settings.predictions), listed(settings.baselines, "baseline", BASELINES)
    inputs: list[str | Path] = [find_triples(settings.input), *files]
    folder = output_folder(settings.output, METRICS, inputs)
    triples = list(settings.triples(settings.input, labelled=True))
    answers = [read_answers(file, len(triples), settings.input) for file in files]
    model = settings.model() if settings.checkpoint or not files else None
    if not model and (settings.cascade.enabled or settings.tiebreak.enabled):
        log.warning("The judge and the tie-break do not apply to predictions=. Name a checkpoint to run.")
    if settings.dry_run:
        print(model.estimate(triples) if model else Estimate())
        return

    seen = [model.checkpoint.has_seen(triple) for triple in triples] if model else []
    notes = data_notes(triples, sum(seen))
    names, extras = _file_names(files), []
    if model:
        answers.insert(0, _predict(model, triples))
        names.insert(0, _model_name(settings))
        extras = variants(model, triples, answers[0])
    encoders = model.encoders if model else settings.encoders()
    extras += [baseline(name, triples, encoders) for name in baselines]
    systems = _named_apart([*map(System.of_verdicts, names, answers), *extras])

    source, groups = printable(Path(settings.input).name), find_groups(triples, seen)
    metrics = score(systems, labels_of(triples), groups)
    metrics |= {"input": source, "seen": sum(seen) if model else None} | _weights(model)
    exhibits = exhibits_of(metrics)
    rows = list(zip(triples, answers[0], strict=True))
    browser = browser_data(rows, model.explain(triples) if model else None, groups, systems[1:])
    title, size = f"{systems[0].name} on {source}", f"{len(triples):,} labelled triples"
    write_exhibits(folder, exhibits, inputs)
    write_page(folder / REPORT, title, size, notes, exhibits, metrics, browser)
    write_json(folder / METRICS, metrics)

    tables = [exhibit.table.text() for exhibit in exhibits if exhibit.key in ("systems", "by_class")]
    print(f"{source}: {size}", *tables, sep="\n\n")
    log.info("Wrote %s and %s, with the tables and figures beside them.", folder / METRICS, folder / REPORT)


def _predict(model: NarSim, triples: Sequence[Triple]) -> list[Verdict]:
    verdicts = []
    with reporting_usage(model.judge), progress_bar(len(triples), "Predicting", "triple") as bar:
        for _, verdict in model.stream(triples):
            verdicts.append(verdict)
            bar.update()
    return verdicts


def _weights(model: NarSim | None) -> dict[str, dict[str, float]]:
    fusion = model.checkpoint.fusion if model and model.judge else None
    rankers = {
        "weights": model.checkpoint.ranker if model else {},
        "vote_weights": fusion.ranker if fusion else {},
    }
    return {key: {name: term.weight for name, term in ranker.items()} for key, ranker in rankers.items()}


def _model_name(settings: Settings) -> str:
    ranker = [] if settings.checkpoint == "none" else [Path(settings.checkpoint or "default").absolute().name]
    return " + ".join(ranker + [settings.judge.model] * settings.cascade.enabled)


def _file_names(files: list[str]) -> list[str]:
    names = [Path(file).name for file in files]
    return names if len(set(names)) == len(names) else list(files)


def _named_apart(systems: list[System]) -> list[System]:
    """Baselines and variants keep their names."""
    named: dict[str, System] = {}
    for system in reversed(systems):
        name = printable(system.name)
        while name in named:
            name += "'"
        named[name] = replace(system, name=name)
    return list(reversed(named.values()))

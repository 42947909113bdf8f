"""`narsim evaluate`"""

from dataclasses import dataclass
from pathlib import Path

from narsim.cli.parts import GivesVerdicts, load_model, reporting_usage
from narsim.data.labelled import LabelledSet
from narsim.data.named import find_triples
from narsim.evaluation.baselines import BASELINES, ENCODER_BASELINES
from narsim.evaluation.evaluate import evaluate, predictions_for
from narsim.judge.judge import Estimate
from narsim.paths import cache_folder
from narsim.progress import show
from narsim.report.evaluation import METRICS, report_evaluation
from narsim.report.folder import ReportFolder
from narsim.validation import changed, listed, warn_unused


@dataclass(frozen=True)
class Settings(GivesVerdicts):
    input: str
    output: str
    predictions: str | list[str] | None
    baselines: str | list[str] | None


def run(settings: Settings) -> None:
    files, baselines = listed(settings.predictions), listed(settings.baselines, "baseline", BASELINES)
    folder = ReportFolder(settings.output, METRICS, [find_triples(settings.input), *files])
    scored = LabelledSet.read(settings.input, settings.columns)
    predictions = predictions_for(scored, files)
    model = load_model(settings) if settings.checkpoint or not files else None
    if not model:
        _warn_without_checkpoint(settings, baselines)
    if settings.dry_run:
        show(model.estimate(scored.triples) if model else Estimate())
        return

    encoders = (
        model.encoders
        if model
        else settings.runtime.encoders(cache_folder(settings.cache.dir), settings.compute)
    )
    with reporting_usage(model.usage if model else None):
        evaluation = evaluate(scored, encoders, model, _model_name(settings), predictions, baselines)
    show(report_evaluation(evaluation, folder))


def _warn_without_checkpoint(settings: Settings, baselines: list[str]) -> None:
    deciding = (
        changed("cascade", settings.cascade)
        + changed("judge", settings.judge)
        + changed("cards", settings.cards)
    )
    deciding += ["aspect"] * bool(settings.aspect)
    deciding += [f"tiebreak.{name}" for name, value in vars(settings.tiebreak).items() if value is not None]
    warn_unused(deciding, "on predictions=. Name a checkpoint to run")
    if not ENCODER_BASELINES.keys() & baselines:
        encoding = changed("compute", settings.compute) + changed("runtime", settings.runtime)
        warn_unused(encoding, "while neither a checkpoint nor a baseline runs a model")


def _model_name(settings: Settings) -> str:
    ranker = [
        Path(name).absolute().name for name in listed(settings.checkpoint or "default") if name != "none"
    ]
    name = " + ".join(ranker + [settings.judge.model] * settings.cascade.enabled)
    return f"{name}, by {settings.aspect}" if settings.aspect else name

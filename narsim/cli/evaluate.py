"""`narsim evaluate`"""

from dataclasses import dataclass
from pathlib import Path

from narsim.cli.labelled import labelled_set
from narsim.cli.parts import Deciding, listed, reporting_usage
from narsim.data.named import find_triples
from narsim.evaluation.baselines import BASELINES, ENCODER_BASELINES
from narsim.evaluation.evaluate import evaluate, predictions_for
from narsim.judge.judge import Estimate
from narsim.report.evaluation import METRICS, report_evaluation
from narsim.report.folder import ReportFolder
from narsim.validation import changed, warn_unused


@dataclass(frozen=True)
class Settings(Deciding):
    input: str
    output: str
    predictions: str | list[str] | None
    baselines: str | list[str] | None


def run(settings: Settings) -> None:
    files, baselines = listed(settings.predictions), listed(settings.baselines, "baseline", BASELINES)
    folder = ReportFolder(settings.output, METRICS, [find_triples(settings.input), *files])
    scored = labelled_set(settings, [settings.input])
    predictions = predictions_for(scored, files)
    model = settings.model() if settings.checkpoint or not files else None
    if not model:
        _warn_without_checkpoint(settings, baselines)
    if settings.dry_run:
        print(model.estimate(scored.triples) if model else Estimate())
        return

    encoders = model.encoders if model else settings.encoders()
    with reporting_usage(model.judge if model else None):
        evaluation = evaluate(scored, encoders, model, _model_name(settings), predictions, baselines)
    print(report_evaluation(evaluation, folder))


def _warn_without_checkpoint(settings: Settings, baselines: list[str]) -> None:
    deciding = changed("cascade", settings.cascade) + changed("judge", settings.judge)
    deciding += [f"tiebreak.{name}" for name, value in vars(settings.tiebreak).items() if value is not None]
    warn_unused(deciding, "on predictions=. Name a checkpoint to run")
    if not ENCODER_BASELINES.keys() & baselines:
        encoding = changed("compute", settings.compute) + changed("runtime", settings.runtime)
        warn_unused(encoding, "while neither a checkpoint nor a baseline runs a model")


def _model_name(settings: Settings) -> str:
    ranker = [] if settings.checkpoint == "none" else [Path(settings.checkpoint or "default").absolute().name]
    return " + ".join(ranker + [settings.judge.model] * settings.cascade.enabled)

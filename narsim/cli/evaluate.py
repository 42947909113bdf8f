"""`narsim evaluate`"""

from dataclasses import dataclass
from pathlib import Path

from narsim.cli.labelled import labelled_set
from narsim.cli.parts import Deciding, listed, reporting_usage
from narsim.data.named import find_triples
from narsim.evaluation.baselines import BASELINES
from narsim.evaluation.evaluate import evaluate, predictions_for
from narsim.judge.judge import Estimate
from narsim.progress import log
from narsim.report.evaluation import METRICS, report_evaluation
from narsim.report.folder import ReportFolder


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
    if not model and (settings.cascade.enabled or settings.tiebreak.enabled):
        log.warning("The judge and the tie-break do not apply to predictions=. Name a checkpoint to run.")
    if settings.dry_run:
        print(model.estimate(scored.triples) if model else Estimate())
        return

    encoders = model.encoders if model else settings.encoders()
    with reporting_usage(model.judge if model else None):
        evaluation = evaluate(scored, encoders, model, _model_name(settings), predictions, baselines)
    print(report_evaluation(evaluation, folder))


def _model_name(settings: Settings) -> str:
    ranker = [] if settings.checkpoint == "none" else [Path(settings.checkpoint or "default").absolute().name]
    return " + ".join(ranker + [settings.judge.model] * settings.cascade.enabled)

"""`narsim train`"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

from narsim.cli.design import Designing
from narsim.cli.parts import Judging, refuse_shipped, reporting_usage
from narsim.cli.summary import predict_command, ranking, summary
from narsim.cli.training_data import DataSettings, TrainingData
from narsim.data.triple import Triple
from narsim.encoders.encoders import Encoders
from narsim.errors import NarSimError
from narsim.files.atomic import check_writable
from narsim.judge.judge import Estimate, Judge
from narsim.metrics import summarise_verdicts
from narsim.model.catalogue import remember_latest
from narsim.model.checkpoint import Checkpoint
from narsim.model.storage import MANIFEST, save_checkpoint
from narsim.paths import expand
from narsim.predictor import NarSim
from narsim.progress import log
from narsim.training.loggers import LoggerSettings, log_results, log_stories, run_logger


@dataclass(frozen=True)
class Settings(Judging, Designing):
    output: str | None
    resume: str | None
    data: DataSettings
    logger: LoggerSettings
    checkpoint: str | None = None  # set by a preset; `none` means that it has no ranker


def run(settings: Settings) -> None:
    folder = _output_folder(settings)
    if checkpoint := _Runs().train(settings, folder):
        print(summary(checkpoint))
        print(predict_command(settings, folder))


def run_sweep(runs: Sequence[tuple[str, Settings]]) -> None:
    """Each setting gets a numbered folder. `latest` becomes the best."""
    root, shared, results = _output_folder(runs[0][1]), _Runs(), []
    for number, (label, settings) in enumerate(runs):
        log.info("Run %d of %d: %s", number + 1, len(runs), label)
        if checkpoint := shared.train(settings, root / str(number), label):
            results.append((checkpoint.metrics.get("cv", {}), label, root / str(number), settings))
    if results:
        results.sort(key=lambda result: -result[0].get("auc", 0))
        *_, folder, settings = results[0]
        remember_latest(folder)
        print(ranking([result[:3] for result in results]))
        print(predict_command(settings, folder))


class _Runs:
    """Runs that share their data and features."""

    def __init__(self) -> None:
        self._sets: dict[str, TrainingData] = {}

    def train(self, settings: Settings, folder: Path, label: str = "") -> Checkpoint | None:
        if settings.checkpoint == "none":
            raise NarSimError("This experiment has nothing to train. Use it with `narsim predict`.")
        if settings.resume and not expand(settings.resume).is_file():
            raise NarSimError(f"resume={settings.resume}: there is no such file.")
        key = repr((settings.data, settings.columns, settings.cache, settings.compute, settings.runtime))
        if key not in self._sets:
            self._sets[key] = TrainingData(settings.data, settings)
        data = self._sets[key]
        check_writable([folder / MANIFEST], [])
        judge = None
        if settings.cascade.enabled:  # margins feed learned weights, so every triple gets every vote
            judge = Judge(
                settings.judge,
                replace(settings.cascade, early_stop=False),
                settings.cache.folder,
                compute=settings.compute,
            )
        if settings.dry_run:
            print(judge.estimate(data.train) if judge else Estimate())
            return None

        design, training_set = settings.design(), data.training_set
        training_set.table(design)  # the slow part, before a log is opened
        with reporting_usage(judge), run_logger(settings.logger, folder, label, _public(settings)) as logger:
            resume = expand(settings.resume) if settings.resume else None
            fitted = training_set.fit(design, judge, logger, resume, folder / "last.ckpt")
            checkpoint = replace(fitted.checkpoint, training=data.record | {"settings": _public(settings)})
            if data.val:
                checkpoint.metrics["val"] = _validate(checkpoint, data.val, training_set.encoders)
            log_results(logger, checkpoint.metrics)
            if settings.logger.stories:
                log_stories(logger, data.train, fitted.held_out)
        save_checkpoint(checkpoint, folder)
        remember_latest(folder)
        return checkpoint


def _validate(checkpoint: Checkpoint, triples: list[Triple], encoders: Encoders) -> dict[str, Any]:
    if seen := sum(map(checkpoint.has_seen, triples)):
        log.warning("%d triples of data.val are also in the training data, so its score is too high.", seen)
    verdicts = NarSim(checkpoint, encoders).predict(triples)
    return summarise_verdicts(verdicts, [triple.label for triple in triples]) | {"seen": seen}


def _output_folder(settings: Settings) -> Path:
    if settings.output:
        refuse_shipped(expand(settings.output))
        return expand(settings.output)
    stamp = datetime.now().strftime("%Y-%m-%d_%H-%M-%S")
    folders = (Path("outputs", f"{stamp}_{number}" if number else stamp) for number in count())
    return next(folder for folder in folders if not folder.exists())


def _public(settings: Settings) -> dict[str, Any]:
    """The settings that shaped a run, with no credential and no local path."""
    config = asdict(settings)
    public = {key: config[key] for key in ("seed", "features", "ranker", "trainer", "tiebreak")}
    public["encoder"] = config["encoder"] | {
        "adapter": settings.encoder.adapter and Path(settings.encoder.adapter).name
    }
    if settings.cascade.enabled:
        public["cascade"] = config["cascade"]
        public["judge"] = config["judge"] | {"base_url": settings.judge.endpoint}
    return public

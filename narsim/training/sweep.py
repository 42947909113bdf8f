"""Several runs that differ in their settings, ranked on the same folds."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from narsim.model.catalogue import remember_latest
from narsim.model.checkpoint import Checkpoint
from narsim.progress import log
from narsim.training.datamodule import TripleDataModule
from narsim.training.train import check_output, run_folder, train


@dataclass(frozen=True)
class SweepRun:
    name: str  # the settings that set it apart
    data: TripleDataModule
    logger: Any = "csv"
    resume: str | None = None


def sweep(
    runs: Iterable[SweepRun], output: str | None, own_folds: bool = False
) -> list[tuple[str, Checkpoint]]:
    """Each run's name and checkpoint, best first by cross-validated AUC. `latest` becomes the best.

    All use the first run's folds, so that none wins by the luck of the split, unless `own_folds` is set.
    """
    check_output(output)
    results: list[tuple[str, Checkpoint]] = []
    for number, run in enumerate(runs):
        data = run.data
        if not number:
            folds, shared, triples = data.design.folds, data.fitted_features, data.train.triples
            root = run_folder(output)
        log.info("Run %d: %s", number + 1, run.name)
        if data.train.triples != triples or (own_folds and data.design.folds != folds):
            log.warning("This run has other triples or folds than the first, so its AUC is not comparable.")
        elif data.design.folds != folds:
            log.warning("So that the ranking is fair, this run has the folds of the first, not its own.")
            data = data.with_design(data.design.with_folds(folds))
        data.fitted_features = shared
        model = train(data, root / str(number), resume=run.resume, logger=run.logger, name=run.name)
        results.append((run.name, model.checkpoint))
    results.sort(key=lambda result: -result[1].metrics.get("cv", {}).get("auc", 0))
    remember_latest(Path(results[0][1].folder or root))
    return results

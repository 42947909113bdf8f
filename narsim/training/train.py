"""From labelled triples to a saved model."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

from lightning import Callback

from narsim.errors import NarSimError
from narsim.files.atomic import check_writable
from narsim.metrics import summarise_verdicts
from narsim.model.catalogue import refuse_shipped, remember_latest
from narsim.model.checkpoint import Checkpoint
from narsim.model.decider import Decider
from narsim.model.reader import StoryReader
from narsim.model.storage import MANIFEST, load_checkpoint, save_checkpoint
from narsim.paths import expand
from narsim.predictor import NarSim
from narsim.progress import log
from narsim.training.datamodule import TripleDataModule
from narsim.training.loggers import checked_logger, log_results, log_stories, run_logger
from narsim.training.module import FusionRanker
from narsim.training.trainer import SaveLast, check_arguments, fit, ranker_trainer


def train(
    data: Any = None,
    output: str | Path | None = None,
    *,
    resume: str | Path | None = None,
    logger: Any = "csv",
    callbacks: Sequence[Callback] = (),
    name: str = "",
    **arguments: Any,
) -> NarSim:
    """What `narsim train` does: fit a ranker, save it in `output` or a new folder, and return it.

    `data` is a `TripleDataModule`, or its `train` with its other `arguments`, such as `val` and `experiment`.
    `logger` is `csv`, `tensorboard`, `wandb`, `none` or a Lightning logger, and `name` is the run's in wandb.
    """
    if not isinstance(data, TripleDataModule):
        data = TripleDataModule(data, **arguments)
    elif arguments:
        raise NarSimError(f"Give {', '.join(arguments)} to the TripleDataModule.")
    if resume and not expand(resume).is_file():  # Lightning would fetch a URL, and unpickle it
        raise NarSimError(f"resume={resume}: there is no such file.")
    check_arguments(data.design.trainer)
    logger = checked_logger(logger)
    check_output(output)

    data.setup()  # the slow part, before a folder is made or a log opened
    folder, ranker = run_folder(output), FusionRanker(data.features)
    saver = SaveLast(folder)
    with run_logger(logger, folder, name, data.record()["settings"]) as lightning_logger:
        trainer = ranker_trainer(data.design, lightning_logger, [saver, *callbacks])
        fit(trainer, ranker, data, expand(resume) if resume else None)
        checkpoint = _with_validation(ranker.checkpoint(), data)
        log_results(lightning_logger, checkpoint.metrics, trainer.global_step)
        if getattr(logger, "stories", False):
            log_stories(lightning_logger, data.train.triples, ranker.held_out)
    save_checkpoint(checkpoint, folder)
    saver.finish(trainer)
    remember_latest(folder)

    saved, work = load_checkpoint(folder.absolute()), data.llm_work
    cards = work.cards if saved.needs_cards else None
    is_asked = work.cascade.enabled or (cards and cards.asks_llm)
    cascade = work.cascade if is_asked else None
    return NarSim(saved, data.encoders, cascade, work.judge if is_asked else None, cards)


def fit_design(data: TripleDataModule) -> FusionRanker:
    """Training that writes nothing, for comparing designs."""
    ranker = FusionRanker(data.features)
    check_arguments(data.design.trainer)
    fit(ranker_trainer(data.design), ranker, data)
    return ranker


def check_output(output: str | Path | None) -> None:
    folder = expand(output or "outputs")
    refuse_shipped(folder)
    check_writable([folder / MANIFEST], [])


def run_folder(output: str | Path | None) -> Path:
    """`output`, or a new folder that no other process can also have taken."""
    if output:
        return expand(output)
    stamp = datetime.now().strftime("%Y-%m-%d_%H-%M-%S")
    for number in count():
        with suppress(FileExistsError):
            (folder := Path("outputs", f"{stamp}_{number}" if number else stamp)).mkdir(parents=True)
            break
    return folder


def _with_validation(checkpoint: Checkpoint, data: TripleDataModule) -> Checkpoint:
    """`val` as prediction would score it: the tie-break is no part of the LightningModule."""
    if not data.val:
        return checkpoint
    triples, metrics = data.val.triples, checkpoint.metrics["val"]
    if seen := sum(map(checkpoint.has_seen, triples)):
        log.warning("%d triples of data.val are also in the training data, so its score is too high.", seen)
    if checkpoint.tiebreak.enabled:
        carded = StoryReader(checkpoint, data.encoders, data.cards).triples(triples) or []
        verdicts = Decider(checkpoint, data.encoders).decide(carded)
        metrics = summarise_verdicts(verdicts, [triple.label for triple in triples])
    return replace(checkpoint, metrics=checkpoint.metrics | {"val": metrics | {"seen": seen}})

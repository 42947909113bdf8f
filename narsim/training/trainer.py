"""The Lightning Trainer that narsim's own commands use: quiet, and on the CPU unless told otherwise."""

import inspect
import logging
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hydra.errors import InstantiationException
from hydra.utils import instantiate
from lightning import Callback, LightningDataModule, LightningModule, Trainer
from lightning.pytorch.callbacks import Checkpoint, EarlyStopping
from lightning.pytorch.utilities.exceptions import MisconfigurationException

from narsim.errors import NarSimError, first_line
from narsim.progress import log, progress_bar
from narsim.training.design import Design, TrainerSettings
from narsim.validation import unknown_setting

LAST = "last.ckpt"
_QUIET = {
    "accelerator": "cpu",
    "devices": 1,
    "num_sanity_val_steps": 0,
    "enable_progress_bar": False,
    "enable_model_summary": False,
    "enable_autolog_hparams": False,  # they hold local paths
}


class SaveLast(Checkpoint):
    """Keeps a file to resume from after each epoch. An earlier `last.ckpt` stays until the run is done."""

    def __init__(self, folder: Path) -> None:
        self.last = folder / LAST
        self.running = folder / "unfinished.ckpt" if self.last.exists() else self.last

    def on_train_epoch_end(self, trainer: Trainer, module: LightningModule) -> None:
        trainer.save_checkpoint(self.running, weights_only=False)

    def on_exception(self, trainer: Trainer, module: LightningModule, exception: BaseException) -> None:
        if self.running.exists():
            log.warning("To go on from the last whole epoch, add resume=%s", self.running)

    def finish(self, trainer: Trainer) -> None:
        trainer.save_checkpoint(self.running, weights_only=False)
        self.running.replace(self.last)


class ShowEpochs(Callback):
    def on_train_start(self, trainer: Trainer, module: LightningModule) -> None:
        left = max((trainer.max_epochs or 0) - trainer.current_epoch, 0)
        self.bar = progress_bar(left or None, "Training", "epoch")

    def on_train_epoch_end(self, trainer: Trainer, module: LightningModule) -> None:
        self.bar.update()

    def on_train_end(self, trainer: Trainer, module: LightningModule) -> None:
        self.bar.close()


def check_arguments(settings: TrainerSettings) -> None:
    known = [
        *inspect.signature(Trainer).parameters,
        *(name for name in vars(settings) if name != "lightning"),
    ]
    for name in settings.lightning.keys() - known:
        raise unknown_setting(f"trainer.{name}", [f"trainer.{one}" for one in known])


def ranker_trainer(design: Design, logger: Any = False, callbacks: Sequence[Callback] = ()) -> Trainer:
    """The Trainer that a design's `trainer.*` settings describe."""
    settings, arguments = design.trainer, dict(design.trainer.lightning)
    given = arguments.pop("callbacks", None) or []
    try:
        own = (
            [instantiate(one) if isinstance(one, Mapping) else one for one in given]
            if isinstance(given, list)
            else None
        )
    except InstantiationException as error:
        raise NarSimError(f"trainer.callbacks: {first_line(error)}") from None
    if own is None or not all(isinstance(one, Callback) for one in own):
        raise NarSimError(
            "trainer.callbacks is a list, such as [{_target_:lightning.pytorch.callbacks.Timer}]."
        )
    if settings.early_stopping:
        own.append(EarlyStopping("cv/log_loss", patience=settings.patience, strict=False))
    if not arguments.get("enable_progress_bar"):  # which asks for Lightning's own
        own.append(ShowEpochs())
    usual = {"max_epochs": design.ranker.epochs, "logger": logger}
    return quiet_trainer(callbacks=[*callbacks, *own], **usual | arguments)


def quiet_trainer(callbacks: Sequence[Callback] = (), **arguments: Any) -> Trainer:
    saves = any(isinstance(callback, Checkpoint) for callback in callbacks)
    if not arguments.setdefault("enable_checkpointing", saves):
        callbacks = [callback for callback in callbacks if not isinstance(callback, SaveLast)]
    with _quietly():
        try:
            return Trainer(callbacks=list(callbacks), **_QUIET | arguments)
        except (MisconfigurationException, TypeError, ValueError) as error:
            raise NarSimError(f"Lightning refuses the trainer.* settings: {first_line(error)}") from error


def fit(
    trainer: Trainer, module: LightningModule, data: LightningDataModule, resume: Path | None = None
) -> None:
    with _quietly():
        try:
            trainer.fit(module, datamodule=data, ckpt_path=resume, weights_only=True)
        except SystemExit:  # Lightning's answer to Ctrl-C
            raise KeyboardInterrupt from None
        except NarSimError:
            raise
        except MisconfigurationException as error:
            raise NarSimError(f"Lightning cannot train with these settings: {first_line(error)}") from error
        except Exception as error:
            if resume and not trainer.global_step:
                raise NarSimError(f"Cannot resume from {resume}: {first_line(error)}") from error
            raise


@contextmanager
def _quietly() -> Iterator[None]:
    loggers = {
        logger: logger.level for logger in map(logging.getLogger, ("lightning.pytorch", "lightning.fabric"))
    }
    for logger in loggers:
        logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="lightning")
            yield
    finally:
        for logger, level in loggers.items():
            logger.setLevel(level)

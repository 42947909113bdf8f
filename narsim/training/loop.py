"""A quiet Lightning Trainer on the CPU."""

import logging
import warnings
from pathlib import Path
from typing import Any

from lightning import LightningDataModule, LightningModule, Trainer

from narsim.errors import NarSimError, first_line


def run_trainer(
    module: LightningModule,
    data: LightningDataModule,
    epochs: int,
    logger: Any = False,
    resume: Path | None = None,
    save_to: Path | None = None,
) -> None:
    """Fit, from Lightning's own `.ckpt` if `resume` names one, and leave such a file at `save_to`."""
    for name in ("lightning.pytorch", "lightning.fabric"):
        logging.getLogger(name).setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="lightning|torchmetrics")
        trainer = Trainer(
            accelerator="cpu",
            devices=1,
            max_epochs=epochs,
            logger=logger,
            num_sanity_val_steps=0,
            enable_checkpointing=False,
            enable_progress_bar=False,
            enable_model_summary=False,
        )
        try:
            trainer.fit(module, datamodule=data, ckpt_path=resume, weights_only=True)
        except SystemExit:  # Lightning's answer to Ctrl-C
            raise KeyboardInterrupt from None
        except Exception as error:
            if resume and not trainer.global_step:
                raise NarSimError(f"Cannot resume from {resume}: {first_line(error)}") from error
            raise
        if save_to:
            trainer.save_checkpoint(save_to, weights_only=False)

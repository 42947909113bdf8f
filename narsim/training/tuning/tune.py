"""From stories with cards to an adapter and its heads."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from lightning import LightningModule, Trainer
from lightning.pytorch import callbacks

from narsim.encoders.adapter import save_adapter
from narsim.encoders.encoders import Encoders
from narsim.encoders.heads import heads_of
from narsim.encoders.settings import ModelSpec
from narsim.model.checkpoint import Checkpoint
from narsim.progress import log
from narsim.training.trainer import fit, quiet_trainer
from narsim.training.tuning.data import GroupData
from narsim.training.tuning.encoder import TunableEncoder
from narsim.training.tuning.fixed import FixedEncoder
from narsim.training.tuning.groups import Group
from narsim.training.tuning.module import CardDistiller
from narsim.training.tuning.settings import TuningSettings
from narsim.training.tuning.targets import Targets
from narsim.training.tuning.teacher import Teacher

_SAVE_EVERY = 10  # steps


class SaveSteps(callbacks.Checkpoint):
    """Keeps a file to resume from, since one epoch can take an hour."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def on_train_batch_end(self, trainer: Trainer, *_: Any) -> None:
        if trainer.global_step % _SAVE_EVERY == 0:
            trainer.save_checkpoint(self.path, weights_only=False)

    def on_exception(self, trainer: Trainer, module: LightningModule, exception: BaseException) -> None:
        if self.path.exists():
            log.warning("To go on from where it stopped, add resume=%s", self.path)


def tune(
    groups: Sequence[Group],
    spec: ModelSpec,
    settings: TuningSettings,
    encoders: Encoders,
    output: Path,
    seed: int = 0,
    logger: Any = False,
    resume: Path | None = None,
    teacher: Checkpoint | None = None,
) -> list[str]:
    """Save the adapter to `output`, and name its heads. If `spec` has an adapter, tuning goes on from it."""
    torch.manual_seed(seed)
    torch.set_num_threads(encoders.compute.cores)
    data = GroupData(groups, settings, seed)
    given, spec = spec, replace(spec, adapter=None)
    encoder: TunableEncoder | FixedEncoder
    if settings.layers:
        encoder = TunableEncoder(spec, settings.layers, settings.rank, encoders)
        if given.adapter:
            encoder.start_from(given.adapter)
    else:
        encoder = FixedEncoder(given, encoders)
    targets = Targets([example.card for example in data.examples], spec, encoders)
    encoder.prepare([example.text for example in data.examples])
    teaching = Teacher(teacher, data.examples, given, encoders) if teacher else None
    run = f"{given.identity()} {data.digest()}" + (f" {teacher.ranker}" if teacher else "")
    distiller = CardDistiller(encoder, targets, settings, run, teaching)
    distiller.start_from(heads_of(given))
    saver = SaveSteps(output.with_name(f"{output.stem}.unfinished.ckpt"))
    fit(
        quiet_trainer([saver], max_steps=data.steps, logger=logger, log_every_n_steps=1),
        distiller,
        data,
        resume,
    )
    save_adapter(output, distiller.arrays(), spec)
    saver.path.unlink(missing_ok=True)
    return list(distiller.heads) if settings.head_weight else []

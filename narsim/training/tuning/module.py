"""The losses that teach an encoder what its stories' cards say."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
import torch
from lightning import LightningModule
from torch.nn.functional import cross_entropy, normalize

from narsim.encoders.adapter import HEADS
from narsim.encoders.heads import Head
from narsim.errors import NarSimError
from narsim.judge.settings import ASPECTS
from narsim.progress import progress_bar
from narsim.training.tuning.data import Example
from narsim.training.tuning.encoder import TunableEncoder
from narsim.training.tuning.fixed import FixedEncoder
from narsim.training.tuning.heads import TrainedHead, make_heads
from narsim.training.tuning.settings import TuningSettings
from narsim.training.tuning.targets import WHOLE, Targets, centre
from narsim.training.tuning.teacher import Teacher

_PAIR_TEMPERATURE, _CARD_TEMPERATURE = 0.1, 0.05
_TEACHER_WEIGHT = 30  # its losses are cosine distances, which are far smaller than a cross-entropy
_WARM_UP = 6  # steps


class CardDistiller(LightningModule):
    """Each head picks its story's card among all cards. The story's vector does too, and nears its arc."""

    def __init__(
        self,
        encoder: TunableEncoder | FixedEncoder,
        targets: Targets,
        settings: TuningSettings,
        run: str,
        teacher: Teacher | None = None,
    ) -> None:
        """`run` identifies the encoder and the data, so that no other run resumes this one."""
        super().__init__()
        self.encoder, self.targets, self.settings = encoder, targets, settings
        self.teacher = teacher
        self.heads = torch.nn.ModuleDict(make_heads(targets, encoder.width))
        self.identity = {"format": 1, "run": run, **asdict(settings)}

    def start_from(self, heads: Mapping[str, Head]) -> None:
        """Go on from an adapter's heads. One that these cards do not teach is kept as it is."""
        for part, head in heads.items():
            if part not in self.heads:
                self.heads[part] = TrainedHead(torch.from_numpy(head.weight), pace=0).requires_grad_(False)
            self.heads[part].start_from(head)

    def training_step(self, batch: list[Example], index: int) -> torch.Tensor:
        encoded, cards = self.encoder([example.text for example in batch]), [one.card for one in batch]
        outputs = {part: head(encoded) for part, head in self.heads.items() if head.pace}
        vectors = centre(encoded.vectors)
        if WHOLE in self.targets.vectors:
            outputs[WHOLE] = vectors
        losses = {"pair": pair_loss(vectors, torch.tensor([example.arc for example in batch]))}
        for part, output in outputs.items():
            if part in ASPECTS:
                lines = self.targets.rows_of(part, cards)
                losses[f"{part}_pair"] = pair_loss(normalize(output[lines >= 0]), lines[lines >= 0])
            if part in self.targets.vectors:
                output = normalize(output) @ self.targets.vectors[part].T / _CARD_TEMPERATURE
            losses[part] = card_loss(output, self.targets.shares(part, cards))
        taught = self.teacher.losses(batch, encoded) if self.teacher else {}
        losses |= taught
        logged = {f"train/{part}_loss": loss for part, loss in losses.items()}
        self.log_dict(logged, on_step=True, on_epoch=False, batch_size=len(batch))
        self.bar.update()
        weights = {"pair": self.settings.pair_weight, WHOLE: self.settings.abstract_weight}
        weights |= dict.fromkeys(taught, _TEACHER_WEIGHT)
        return sum(weights.get(part, self.settings.head_weight) * loss for part, loss in losses.items())

    def on_train_start(self) -> None:
        self.bar = progress_bar(self.trainer.max_steps - self.global_step, "Tuning", "step")

    def on_train_end(self) -> None:
        self.bar.close()

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["tuning"] = self.identity

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        saved = checkpoint.get("tuning", {})
        if other := [key for key, value in self.identity.items() if saved.get(key) != value]:
            what = {"format": "command", "run": "encoder, data, teacher or seed"}.get(
                other[0], f"tuning.{other[0]}"
            )
            raise NarSimError(f"resume= names a run with another {what}.")

    def configure_optimizers(self) -> Any:
        steps = self.trainer.max_steps
        optimizer = torch.optim.Adam(self.parameters(), lr=self.settings.learning_rate, fused=True)
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimizer, lambda s: min((s + 1) / _WARM_UP, 1 - s / steps)
        )
        return [optimizer], [{"scheduler": schedule, "interval": "step"}]

    def arrays(self) -> dict[str, np.ndarray]:
        """The content of its adapter file."""
        heads = {part: head.export() for part, head in self.heads.items() if self.settings.head_weight}
        return self.encoder.factors() | {
            f"{HEADS}{part}.{name}": array
            for part, head in heads.items()
            for name, array in vars(head).items()
        }


def pair_loss(vectors: torch.Tensor, arcs: torch.Tensor) -> torch.Tensor:
    """InfoNCE within the batch, over the stories that have a partner."""
    itself = torch.eye(len(arcs), dtype=torch.bool)
    partners = (arcs[:, None] == arcs) & ~itself
    logits = (vectors @ vectors.T / _PAIR_TEMPERATURE).masked_fill(itself, -1e4)
    return -logits.log_softmax(dim=1)[partners].sum() / partners.sum().clamp(min=1)


def card_loss(logits: torch.Tensor, shares: torch.Tensor) -> torch.Tensor:
    """Cross-entropy, over the stories whose card has that part."""
    return cross_entropy(logits, shares, reduction="sum") / shares.sum().clamp(min=1)

"""The contrastive losses, and the batches of groups that they see."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from lightning import LightningDataModule, LightningModule
from torch.nn.functional import cross_entropy, normalize

from narsim.encoders.bi import Sentences
from narsim.progress import progress_bar
from narsim.training.tuning.encoder import TunableEncoder
from narsim.training.tuning.settings import TuningSettings

_PAIR_TEMPERATURE, _ABSTRACT_TEMPERATURE = 0.1, 0.05
_WARM_UP = 6  # steps
NO_ABSTRACT = -1


@dataclass
class Example:
    text: Sentences
    arc: int
    abstract: int  # its row among the abstracts' vectors


class GroupData(LightningDataModule):
    """Whole groups share a batch, so that a story meets the other arc in its own setting."""

    def __init__(self, groups: Sequence[list[Example]], batch_size: int, seed: int) -> None:
        super().__init__()
        self.groups, self.seed = groups, seed
        self.steps = max(1, min(len(groups), sum(map(len, groups)) // max(2, batch_size)))

    def __len__(self) -> int:
        return self.steps

    def __iter__(self) -> Iterator[list[Example]]:
        order = np.random.default_rng([self.seed, self.trainer.current_epoch]).permutation(len(self.groups))
        for chosen in np.array_split(order, self.steps):
            yield [example for i in chosen for example in self.groups[i]]

    def train_dataloader(self) -> "GroupData":
        return self


class ContrastiveTuner(LightningModule):
    """Draws a story towards its own abstract among all abstracts, and towards the others of its arc."""

    def __init__(self, encoder: TunableEncoder, abstracts: torch.Tensor, settings: TuningSettings) -> None:
        super().__init__()
        self.encoder, self.settings = encoder.eval(), settings
        self.abstracts = centre(abstracts)

    def training_step(self, batch: list[Example], index: int) -> torch.Tensor:
        vectors = centre(self.encoder([example.text for example in batch]))
        pair = pair_loss(vectors, torch.tensor([example.arc for example in batch]))
        abstract = abstract_loss(
            vectors, self.abstracts, torch.tensor([example.abstract for example in batch])
        )
        losses = {"train/pair_loss": pair, "train/abstract_loss": abstract}
        self.log_dict(losses, on_step=True, on_epoch=False, batch_size=len(batch))
        self.bar.update()
        return self.settings.pair_weight * pair + self.settings.abstract_weight * abstract

    def on_train_start(self) -> None:
        self.bar = progress_bar(self.trainer.estimated_stepping_batches, "Tuning", "step")

    def on_train_end(self) -> None:
        self.bar.close()

    def configure_optimizers(self) -> Any:
        steps = self.trainer.estimated_stepping_batches
        optimizer = torch.optim.Adam(self.encoder.adapters.parameters(), lr=self.settings.learning_rate)
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimizer, lambda s: min((s + 1) / _WARM_UP, 1 - s / steps)
        )
        return [optimizer], [{"scheduler": schedule, "interval": "step"}]


def centre(vectors: torch.Tensor) -> torch.Tensor:
    """As the features do, so that tuning spends nothing on what all stories share."""
    return normalize(vectors - vectors.mean(dim=0)) if len(vectors) > 1 else vectors


def pair_loss(vectors: torch.Tensor, arcs: torch.Tensor) -> torch.Tensor:
    """InfoNCE within the batch, over the stories that have a partner."""
    itself = torch.eye(len(arcs), dtype=torch.bool)
    partners = (arcs[:, None] == arcs) & ~itself
    logits = (vectors @ vectors.T / _PAIR_TEMPERATURE).masked_fill(itself, -1e4)
    return -logits.log_softmax(dim=1)[partners].sum() / partners.sum().clamp(min=1)


def abstract_loss(vectors: torch.Tensor, abstracts: torch.Tensor, own: torch.Tensor) -> torch.Tensor:
    """InfoNCE against every abstract, as the untuned encoder reads it."""
    if (own == NO_ABSTRACT).all():
        return vectors.sum() * 0
    return cross_entropy(vectors @ abstracts.T / _ABSTRACT_TEMPERATURE, own, ignore_index=NO_ABSTRACT)

"""The pairwise logistic ranker as a LightningModule."""

from collections.abc import Mapping
from typing import Any

import torch
from lightning import LightningModule
from torch.nn.functional import softplus
from torchmetrics.functional.classification import binary_accuracy, binary_auroc

from narsim.model.ranker import Ranker, Term, contributions
from narsim.training.datamodule import Table
from narsim.training.design import RankerSettings


class FusionRanker(LightningModule):
    """One row of weights for each member of the table. Rows share batches and nothing else.

    Weights start in the proportions of `priors` and are shrunk towards them, at any overall size.
    A column without a prior, such as a judge's margin, starts at zero and is free of that pull.
    """

    def __init__(
        self, table: Table, priors: Mapping[str, float], settings: RankerSettings, tag: str = ""
    ) -> None:
        super().__init__()
        self.names, self.settings, self.tag = table.names, settings, tag
        self.prior = torch.tensor([priors.get(name, 0.0) for name in self.names], dtype=torch.float64)
        self.shrunk = torch.tensor([name in priors for name in self.names])
        self.counts = torch.from_numpy(table.fitted.sum(axis=0))
        self.scales = torch.from_numpy(table.scales(shared=settings.scaling == "shared"))
        self.start = self.prior / self.prior.abs().sum().clamp(min=1e-9)
        self.weights = torch.nn.Parameter(self.start.repeat(len(self.counts), 1))

    def forward(self, margins: torch.Tensor) -> torch.Tensor:
        """Log-odds that A is closer, by triple and member."""
        return contributions(margins, self.scales, self.kept_weights()).sum(dim=-1)

    def kept_weights(self) -> torch.Tensor:
        """Outside training, tiny weights are zero, so that prediction can skip their features."""
        if self.training:
            return self.weights
        size = self.weights.abs()
        return self.weights * (size >= self.settings.prune * size.amax(dim=1, keepdim=True))

    def training_step(self, batch: list[torch.Tensor], index: int) -> torch.Tensor:
        margins, fitted, labels = batch
        losses = softplus(-_towards(self(margins), labels))
        fit = (losses * fitted).sum(dim=0) / fitted.sum(dim=0).clamp(min=1)
        self.log(f"{self.tag}train/loss", fit[0], on_step=False, on_epoch=True, batch_size=len(labels))
        return (fit + self._penalty() / self.counts).sum()

    def _penalty(self) -> torch.Tensor:
        direction = self.prior / self.prior.norm().clamp(min=1e-9)
        astray = (self.weights - torch.outer(self.weights @ direction, direction)) * self.shrunk
        moved = self.weights - self.start
        return (self.settings.shrinkage * astray**2 + self.settings.l2 * moved**2).sum(dim=1) / 2

    def on_train_batch_end(self, *_: Any) -> None:
        if self.settings.nonnegative:
            self.weights.data.clamp_(min=0)

    def validation_step(self, batch: list[torch.Tensor], index: int) -> None:
        margins, fitted, labels = batch
        weights = self.kept_weights()[0]
        values = {f"weight/{name}": weight for name, weight in zip(self.names, weights, strict=True)}
        right = _towards(self(margins), labels)[~fitted]
        if len(right):
            both_orders = torch.cat([right, -right]).sigmoid()
            truth = torch.arange(len(both_orders)) < len(right)
            values["cv/accuracy"] = binary_accuracy(both_orders, truth)
            values["cv/auc"] = binary_auroc(both_orders, truth)
            values["cv/log_loss"] = softplus(-right).mean()
        self.log_dict({self.tag + key: value for key, value in values.items()}, batch_size=len(labels))

    def configure_optimizers(self) -> Any:
        optimizer = torch.optim.Adam(self.parameters(), lr=self.settings.learning_rate)
        return [optimizer], [torch.optim.lr_scheduler.LambdaLR(optimizer, lambda epoch: 1 / (1 + epoch / 2))]

    def export(self) -> Ranker:
        """The member that saw every triple."""
        scales, weights = self.scales[0].tolist(), self.eval().kept_weights()[0].tolist()
        return dict(zip(self.names, map(Term, scales, weights), strict=True))


def _towards(scores: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    return torch.where(labels[:, None], scores, -scores)

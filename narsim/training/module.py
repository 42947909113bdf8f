"""The pairwise logistic ranker as a LightningModule."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from lightning import LightningModule

from narsim.errors import NarSimError
from narsim.judge.settings import margin_names
from narsim.metrics import routed_shares, summarise, summarise_repeats
from narsim.model.catalogue import refuse_shipped
from narsim.model.checkpoint import Checkpoint
from narsim.model.storage import save_checkpoint
from narsim.paths import expand
from narsim.training import resuming
from narsim.training.datamodule import TripleDataModule
from narsim.training.design import Entry, RankerSettings
from narsim.training.folds import held_out
from narsim.training.weights import FoldWeights
from narsim.validation import build

Batch = Sequence[torch.Tensor]  # margins, seen, labels
_LOGGED = ("accuracy", "auc", "log_loss")


class FusionRanker(LightningModule):
    """Learns a weight for each feature, for the final ranker and every cross-validation fold at once.

    `features` is `TripleDataModule.features`, or part of it. An argument left as None takes the value of the
    data's experiment. If the data has a judge, a second set of weights is learned with its margins too.

    It logs `train/loss`, `weight/NAME`, and the `accuracy`, `auc` and `log_loss` of `cv/` and `val/`.
    The second set's figures begin with `fused/`.
    """

    def __init__(
        self,
        features: Mapping[str, Entry] | None = None,
        learning_rate: float | None = None,
        shrinkage: float | None = None,
        l2: float | None = None,
        nonnegative: bool | None = None,
        prune: float | None = None,
        scaling: str | None = None,
    ) -> None:
        super().__init__()
        self.save_hyperparameters()
        self.rankers = torch.nn.ModuleDict()  # `plain`, and with a judge `fused`
        self.context: Checkpoint | None = None  # all of the checkpoint but its weights and metrics
        self.metrics: dict[str, Any] = {}
        self.held_out = np.zeros((0, 0))  # cross-validated log-odds without votes, by repeat and triple

    def setup(self, stage: str) -> None:
        data = self.trainer.datamodule
        if not isinstance(data, TripleDataModule):
            raise NarSimError("Pass the data as datamodule=TripleDataModule(...).")
        earlier, weights = self.context and self.checkpoint(), self.state_dict()
        self._start(data)
        if earlier:
            self._carry_on(earlier, "This FusionRanker cannot go on")
            self.load_state_dict(weights)

    def forward(self, margins: torch.Tensor, ranker: str = "plain") -> torch.Tensor:
        """Log-odds that A is closer, by triple and fold."""
        return self.rankers[ranker](margins[..., self.columns[ranker]])

    def training_step(self, batch: Batch, index: int) -> torch.Tensor:
        margins, seen, labels = batch
        total = margins.new_zeros(())
        for name, ranker in self.rankers.items():
            loss = ranker.loss(margins[..., self.columns[name]], seen, labels)
            self.log(
                f"{_prefix(name)}train/loss", loss[0], on_step=False, on_epoch=True, batch_size=len(labels)
            )
            total = total + (loss + ranker.penalty() / self.fold_sizes.to(loss.device)).sum()
        return total

    def validation_step(self, batch: Batch, index: int, dataloader_idx: int = 0) -> None:
        """The first loader is for cross-validation, and the second is `val`."""
        values = self._validate(batch) if dataloader_idx else self._cross_validate(batch)
        self.log_dict(values, batch_size=len(batch[0]), add_dataloader_idx=False)

    def configure_optimizers(self) -> Any:
        optimizer = torch.optim.Adam(self.parameters(), lr=self.hparams.learning_rate)
        return [optimizer], [torch.optim.lr_scheduler.LambdaLR(optimizer, lambda epoch: 1 / (1 + epoch / 2))]

    def optimizer_step(self, *arguments: Any, **options: Any) -> None:
        super().optimizer_step(*arguments, **options)
        self.metrics = {}
        for ranker in self.rankers.values():
            ranker.constrain()

    def on_fit_end(self) -> None:
        """The metrics are those of the last weights, however seldom the Trainer validated."""
        loaders = self.trainer.datamodule.val_dataloader()
        for measure, (batch,) in zip((self._cross_validate, self._validate), loaders, strict=False):
            measure([tensor.to(self.device) for tensor in batch])

    def checkpoint(self) -> Checkpoint:
        """All that prediction needs."""
        if not self.context:
            raise NarSimError("This FusionRanker has not been fitted.")
        ranker, tiebreak, fusion = self.rankers["plain"].ranker(), self.context.tiebreak, self.context.fusion
        if self.hparams.scaling == "shared":  # the gap is then between weighted means of raw cosines
            tiebreak = replace(tiebreak, unit=sum(abs(term.slope) for term in ranker.values()) or 1.0)
        fusion = fusion and replace(fusion, ranker=self.rankers["fused"].ranker())
        return replace(
            self.context, ranker=ranker, fusion=fusion, tiebreak=tiebreak, metrics=dict(self.metrics)
        )

    def export(self, folder: str | Path) -> None:
        """Write a checkpoint folder, for `NarSim.load` and `checkpoint=`."""
        refuse_shipped(expand(folder))
        save_checkpoint(self.checkpoint(), expand(folder))

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["narsim"] = resuming.pack(self.checkpoint(), self.columns)

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        if self.context:  # a Trainer is resuming
            path = self.trainer.ckpt_path
            if earlier := resuming.earlier_run(checkpoint, path):
                self._carry_on(earlier, f"Cannot resume from {path}")
            resuming.warn_if_finished(checkpoint, self.trainer, path)
            resuming.migrate(checkpoint, self.state_dict(), path)
        else:
            self.context, self.columns = resuming.unpack(checkpoint, "in this file")
            self.metrics = self.context.metrics
            self._make_rankers(
                {name: checkpoint["state_dict"][f"rankers.{name}.scales"] for name in self.columns}
            )

    def _start(self, data: TripleDataModule) -> None:
        """Take the features' fitted states and the scales from the data, and start the weights afresh."""
        data.setup()
        given = {key: value for key, value in self.hparams.items() if value is not None}
        features = dict(given.pop("features", None) or data.features)
        settings = asdict(build(RankerSettings, asdict(data.design.ranker) | given))
        self.save_hyperparameters({key: settings.get(key, features) for key in self.hparams})
        self.context = data.untrained_with(features, settings | {"epochs": self.trainer.max_epochs})
        names, margins = self._names(), data.margins
        self.columns = {
            ranker: [list(margins.columns).index(one) for one in names[ranker]] for ranker in names
        }
        self.fold_sizes = torch.tensor(margins.seen.sum(axis=0))
        shared = self.hparams.scaling == "shared"
        self._make_rankers({ranker: torch.tensor(margins.scales(names[ranker], shared)) for ranker in names})

    def _carry_on(self, earlier: Checkpoint, refusal: str) -> None:
        """Go on from an earlier run, with those of its settings that cannot change."""
        assert self.context
        folds, kept = resuming.settings_to_keep(earlier, self.context, refusal)
        data = self.trainer.datamodule
        data.design = data.design.with_folds(folds)
        self.hparams.update(kept)
        self._start(data)

    def _names(self) -> dict[str, list[str]]:
        assert self.context
        features, fusion = list(self.context.features), self.context.fusion
        return {"plain": features} | ({"fused": [*features, *margin_names(fusion.mode)]} if fusion else {})

    def _make_rankers(self, scales: Mapping[str, torch.Tensor]) -> None:
        priors = {name: float(entry.get("prior", 0)) for name, entry in self.hparams.features.items()}
        for ranker, names in self._names().items():
            self.rankers[ranker] = FoldWeights(names, priors, scales[ranker], self.hparams)

    def _cross_validate(self, batch: Batch) -> dict[str, float]:
        margins, seen, labels = batch
        values: dict[str, float] = {}
        for name, ranker in self.rankers.items():
            values |= {f"{_prefix(name)}weight/{key}": term.weight for key, term in ranker.ranker().items()}
            if seen.all():  # one triple has no folds
                continue
            scores = held_out(_numpy(self(margins, name)), seen.cpu().numpy())
            summary = summarise_repeats(scores, labels.cpu().numpy())
            values |= {f"{_prefix(name)}cv/{key}": summary[key] for key in _LOGGED}
            if name == "plain":
                self.held_out = scores
                self.metrics |= {"cv": summary, "routed": routed_shares(scores)}
            else:
                self.metrics["cv_with_votes"] = summary
        return values

    def _validate(self, batch: Batch) -> dict[str, float]:
        margins, _, labels = batch
        self.metrics["val"] = summarise(_numpy(self(margins)[:, 0]), labels.cpu().numpy())
        return {f"val/{key}": self.metrics["val"][key] for key in _LOGGED}


def _prefix(ranker: str) -> str:
    return "" if ranker == "plain" else f"{ranker}/"


def _numpy(scores: torch.Tensor) -> np.ndarray:
    return scores.detach().cpu().double().numpy()

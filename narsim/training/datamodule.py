"""Precomputed margins for the final ranker and for each cross-validation fold at once."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from lightning import LightningDataModule

from narsim.data.triple import Triple
from narsim.features.base import Extracted, Feature, State, pairs_of
from narsim.model.checkpoint import row_digest
from narsim.training.design import TrainerSettings


@dataclass(frozen=True)
class Table:
    """Member 0 is fitted on every triple. Each other member is a fold's, with means from its own rows."""

    names: list[str]
    margins: np.ndarray  # triple, member, feature
    fitted: np.ndarray  # triple, member: whether that member may see the triple
    labels: np.ndarray
    states: dict[str, State]  # member 0's
    repeats: int

    def scales(self, shared: bool) -> np.ndarray:
        """Each member's root mean square. Margins are symmetric about zero, so no mean is taken off."""
        squares = (self.margins**2 * self.fitted[..., None]).sum(axis=0) / self.fitted.sum(axis=0)[:, None]
        if shared:
            squares = np.broadcast_to(squares.mean(axis=1, keepdims=True), squares.shape)
        return np.where(squares > 1e-18, np.sqrt(squares), 1.0)

    def held_out(self, scores: np.ndarray) -> np.ndarray:
        """From every member's scores, each triple's score by the fold that did not see it: a row a repeat."""
        return scores[~self.fitted].reshape(len(scores), self.repeats).T

    def with_columns(self, columns: Mapping[str, Sequence[float]]) -> "Table":
        """Add margins that have nothing to fit, such as a judge's."""
        extra = np.array(list(columns.values()), dtype=np.float64).T[:, None]
        margins = np.concatenate([self.margins, extra.repeat(self.fitted.shape[1], axis=1)], axis=2)
        return Table([*self.names, *columns], margins, self.fitted, self.labels, self.states, self.repeats)


def tabulate(
    triples: Sequence[Triple],
    features: Mapping[str, Feature],
    materials: Mapping[str, Extracted],
    trainer: TrainerSettings,
    seed: int,
) -> Table:
    fitted, repeats = split(triples, trainer, seed)
    states, margins = [], []
    for member in fitted.T:
        pairs = pairs_of(triple for triple, seen in zip(triples, member, strict=True) if seen)
        states.append({name: feature.fit(pairs, materials[name]) for name, feature in features.items()})
        margins.append(
            [f.margins(triples, materials[name], states[-1][name]) for name, f in features.items()]
        )
    labels = np.array([triple.label for triple in triples], dtype=bool)
    return Table(list(features), np.transpose(margins, (2, 0, 1)), fitted, labels, states[0], repeats)


def split(triples: Sequence[Triple], trainer: TrainerSettings, seed: int) -> tuple[np.ndarray, int]:
    """Who sees which triple. Copies of a triple, swapped or not, share a fold."""
    distinct, copy_of = np.unique([row_digest(triple) for triple in triples], return_inverse=True)
    folds = min(trainer.folds, len(distinct))
    repeats = trainer.repeats if folds > 1 else 0
    random = np.random.default_rng(seed)
    members = [np.ones(len(triples), dtype=bool)]
    for _ in range(repeats):
        assigned = (random.permutation(len(distinct)) % folds)[copy_of]
        members += [assigned != fold for fold in range(folds)]
    return np.stack(members, axis=1), repeats


class Shuffled:
    """Batches whose order depends on the seed and the epoch alone, so a resumed run matches a whole one."""

    def __init__(
        self, data: LightningDataModule, tensors: Sequence[torch.Tensor], size: int, seed: int
    ) -> None:
        self.data, self.tensors, self.size, self.seed = data, tensors, size, seed

    def __len__(self) -> int:
        return -(-len(self.tensors[0]) // self.size)

    def __iter__(self) -> Iterator[list[torch.Tensor]]:
        order = np.random.default_rng([self.seed, self.data.trainer.current_epoch]).permutation(
            len(self.tensors[0])
        )
        for rows in np.array_split(order, len(self)):
            yield [tensor[rows] for tensor in self.tensors]


class MarginData(LightningDataModule):
    def __init__(self, table: Table, batch_size: int, seed: int) -> None:
        super().__init__()
        self.tensors = [
            torch.from_numpy(array.copy()) for array in (table.margins, table.fitted, table.labels)
        ]
        self.batch_size, self.seed = batch_size, seed

    def train_dataloader(self) -> Shuffled:
        return Shuffled(self, self.tensors, self.batch_size, self.seed)

    def val_dataloader(self) -> Shuffled:
        return Shuffled(self, self.tensors, len(self.tensors[0]), self.seed)

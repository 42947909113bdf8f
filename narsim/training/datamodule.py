"""Labelled triples as a LightningDataModule."""

from collections.abc import Iterator, Mapping
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from lightning import LightningDataModule
from torch.utils.data import DataLoader, Sampler, TensorDataset

from narsim.cards.supply import CardSettings, stories_in
from narsim.data.labelled import LabelledSet
from narsim.encoders.runtime import Runtime
from narsim.encoders.settings import Compute
from narsim.errors import NarSimError
from narsim.judge.judge import Estimate, Judge
from narsim.judge.settings import CascadeSettings, JudgeSettings
from narsim.llm.batch.pending import collecting
from narsim.model.checkpoint import Checkpoint, row_digest
from narsim.paths import cache_folder
from narsim.training.design import Design, Entry, read_entry
from narsim.training.experiment import Experiment, warn_of_unused
from narsim.training.folds import FittedFeatures, FoldMargins, assign_folds
from narsim.training.provenance import data_record, default_data, inputs_digest
from narsim.training.unrelated import measure_stand_ins, unrelated_pairs
from narsim.training.votes import judge_record, training_work, unfitted_vote_weights, vote_columns


class TripleDataModule(LightningDataModule):
    """Reads and checks the triples at once, and computes their features, through the cache, in `setup`.

    `train` and `val` are files, splits' names, lists of those, or triples in a list or a DataFrame.
    `settings` change the experiment as the command line does: `features={"length": None}`, `seed=1`.

    A batch is `(margins, seen, labels)`: the margins by triple, fold and column, whether each fold may see
    each triple, and whether A is closer. Validation has one batch of all training triples, which the folds
    that held them out score, and then one of `val`.
    """

    def __init__(
        self,
        train: Any = None,
        val: Any = None,
        experiment: str | Design = "default",
        *,
        columns: Mapping[str, str | None] | None = None,
        skip_bad: bool = False,
        judge: JudgeSettings | None = None,
        cascade: CascadeSettings | None = None,
        cards: CardSettings | Any = None,
        cache_dir: str | Path | None = None,
        compute: Compute | None = None,
        runtime: Runtime | None = None,
        config_dir: str | Path | None = None,
        **settings: Any,
    ) -> None:
        super().__init__()
        is_design = isinstance(experiment, Design)
        if is_design and (settings or config_dir):
            raise NarSimError("Settings change an experiment that is given by name, not a finished design.")
        preset = Experiment(experiment) if is_design else Experiment.named(experiment, config_dir, **settings)  # type: ignore[arg-type]
        self.design = preset.design
        warn_of_unused(self.design)
        if train is None:
            train = preset.chosen.get("data.train") or default_data()
        val = preset.chosen.get("data.val") if val is None else val
        self.train = LabelledSet.read(train, columns, skip_bad)
        self.val = None if val is None else LabelledSet.read(val, columns, skip_bad)
        self.encoders = (runtime or Runtime()).encoders(cache_folder(cache_dir), compute)
        self.llm_work = work = training_work(preset, judge, cascade, CardSettings.of(cards))
        self.judge, self.cards = (
            work.open_judge(self.encoders, every_vote=True),
            work.open_cards(self.encoders),
        )
        self.usage = work.usage if work.is_needed else None
        self.fitted_features = FittedFeatures()
        self._ready_for: Design | None = None

    def with_design(self, design: Design, judge: Judge | None = None) -> Self:
        """The same triples under another design. Features that both have are computed once."""
        other = copy(self)
        other.design, other.judge, other._ready_for = design, judge or self.judge, None
        return other

    @property
    def features(self) -> dict[str, Entry]:
        """The experiment's features as plain data, for `FusionRanker`."""
        return self.design.entries()

    def estimate(self) -> Estimate:
        """The LLM's calls that `setup` would make."""
        triples = [*self.train.triples, *(self.val.triples if self.val else ())]
        cards = self.cards.estimate(stories_in(triples)) if self.cards else Estimate()
        return cards + self.judge.estimate(self.train.triples) if self.judge else cards

    def setup(self, stage: str | None = None) -> None:
        if self._ready_for == self.design:
            return
        train, val = self.train.triples, self.val.triples if self.val else []
        with collecting():  # the LLM goes first, so that a bad key does not wait for the encoders
            votes = vote_columns(self.judge, train)
            if self.cards:
                train, val = (self.cards.attach_to_triples(one) or [] for one in (train, val))
        features = {name: read_entry(name, entry)[0] for name, entry in self.features.items()}
        inputs = {name: inputs_digest(feature, train) for name, feature in features.items()}
        tiebreak = self.design.pinned_tiebreak(self.encoders)
        seen = assign_folds(train, self.design.folds)
        fitted = {
            name: self.fitted_features.get(feature, train, seen, val, self.encoders)
            for name, feature in features.items()
        }
        unrelated = {name: one.unrelated for name, one in fitted.items() if one.unrelated is not None}
        unrelated |= measure_stand_ins(features, unrelated_pairs(train), self.encoders)
        self.encoders.report_shortened()

        self.margins = FoldMargins(
            {name: one.margins for name, one in fitted.items()} | votes, seen, self.train.labels
        )
        val_columns = {name: one.val_margins[:, None] for name, one in fitted.items()}
        self.val_margins = FoldMargins(
            val_columns, np.zeros((len(val), 1), dtype=bool), self.val.labels if self.val else np.zeros(0)
        )
        self._untrained = Checkpoint(
            features,
            {name: one.state for name, one in fitted.items()},
            fusion=unfitted_vote_weights(self.judge),
            tiebreak=tiebreak,
            rows=frozenset(map(row_digest, train)),
            training=self.record() | {"inputs": inputs},
            unrelated=unrelated,
        )
        self._ready_for = self.design

    def untrained_with(self, features: Mapping[str, Entry], ranker: Mapping[str, Any]) -> Checkpoint:
        """A checkpoint that lacks only weights, for a ranker with these features and settings."""
        chosen, whole = (
            {name: read_entry(name, entry)[0] for name, entry in features.items()},
            self._untrained,
        )
        for name in (name for name in chosen if chosen[name] != whole.features.get(name)):
            raise NarSimError(
                f"The data was not set up with this feature {name}. Give TripleDataModule it too."
            )
        settings = whole.training["settings"] | {"ranker": dict(ranker)}
        if features != self.features:
            settings["features"] = {
                name: {key: one.get(key) for key in ("kind", "prior")} for name, one in features.items()
            }
        states = {name: whole.states[name] for name in chosen}
        return replace(
            whole, features=chosen, states=states, training=whole.training | {"settings": settings}
        )

    def train_dataloader(self) -> DataLoader:
        batches = ShuffledBatches(len(self.train.triples), self.design.ranker.batch_size, self.design.seed)
        return DataLoader(_dataset(self.margins), sampler=batches, batch_size=None)

    def val_dataloader(self) -> list[DataLoader]:
        datasets = map(_dataset, [self.margins, self.val_margins] if self.val else [self.margins])
        return [DataLoader(one, sampler=[list(range(len(one)))], batch_size=None) for one in datasets]

    def record(self) -> dict[str, Any]:
        """What a checkpoint says of its training: no story, key or local path."""
        settings = self.design.record() | judge_record(self.judge)
        return data_record(self.train, self.val) | {"settings": settings}


class ShuffledBatches(Sampler):
    """Batches of even size whose order depends on the seed and the epoch alone, so that runs can resume."""

    def __init__(self, count: int, batch_size: int, seed: int) -> None:
        self.count, self.batch_size, self.seed, self.epoch = count, batch_size, seed, 0

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __len__(self) -> int:
        return -(-self.count // self.batch_size)

    def __iter__(self) -> Iterator[list[int]]:
        order = np.random.default_rng([self.seed, self.epoch]).permutation(self.count)
        yield from (batch.tolist() for batch in np.array_split(order, len(self)))


def _dataset(margins: FoldMargins) -> TensorDataset:
    return TensorDataset(
        *map(torch.tensor, (margins.stacked().astype(np.float32), margins.seen, margins.labels))
    )

"""The batches that tuning sees."""

import hashlib
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count, islice

import numpy as np
from lightning import LightningDataModule

from narsim.cards.card import Card
from narsim.encoders.bi import Sentences
from narsim.text.masking import mask
from narsim.training.tuning.groups import Group
from narsim.training.tuning.settings import TuningSettings


@dataclass(frozen=True)
class Example:
    row: int  # its place among all examples
    story: str
    text: Sentences  # masked
    arc: int
    card: Card


class GroupData(LightningDataModule):
    """Whole groups share a batch, so that a story meets the other arc in its own setting.

    All epochs are one stream, which starts at the trainer's step, so a run resumes in the middle of one.
    """

    def __init__(self, groups: Sequence[Group], settings: TuningSettings, seed: int) -> None:
        super().__init__()
        numbers, rows = count(), count()
        self.groups = [
            [
                Example(next(rows), story, mask(story, keep_quantities=True).sentences, number, arc.card)
                for arc, number in zip(group, numbers, strict=False)
                for story in arc.stories
            ]
            for group in groups
        ]
        self.examples = [example for group in self.groups for example in group]
        self.seed, self.epochs = seed, settings.epochs
        self.epoch_steps = max(1, min(len(groups), len(self.examples) // max(2, settings.batch_size)))
        self.steps = self.epochs * self.epoch_steps

    def digest(self) -> str:
        return hashlib.sha256(ascii((self.seed, self.groups)).encode()).hexdigest()

    def __iter__(self) -> Iterator[list[Example]]:
        return islice(self._batches(), self.trainer.global_step, None)

    def train_dataloader(self) -> "GroupData":
        return self

    def transfer_batch_to_device(self, batch: list[Example], *_: object) -> list[Example]:
        return batch  # it is text

    def _batches(self) -> Iterator[list[Example]]:
        for epoch in range(self.epochs):
            order = np.random.default_rng([self.seed, epoch]).permutation(len(self.groups))
            groups, left = deque(self.groups[i] for i in order), len(self.examples)
            for steps in range(self.epoch_steps, 0, -1):  # each takes its share of the stories that are left
                batch = list(groups.popleft())
                while len(groups) >= steps and len(batch) < left / steps:
                    batch += groups.popleft()
                left -= len(batch)
                yield batch

"""From story groups to an adapter's factors."""

from collections.abc import Sequence
from itertools import count
from typing import Any

import numpy as np
import torch

from narsim.data.groups import Group
from narsim.encoders.encoders import Encoders
from narsim.encoders.settings import ModelSpec
from narsim.text.masking import mask
from narsim.training.trainer import fit, quiet_trainer
from narsim.training.tuning.encoder import TunableEncoder
from narsim.training.tuning.module import NO_ABSTRACT, ContrastiveTuner, Example, GroupData
from narsim.training.tuning.settings import TuningSettings


def tune(
    groups: Sequence[Group],
    spec: ModelSpec,
    settings: TuningSettings,
    encoders: Encoders,
    seed: int = 0,
    logger: Any = False,
) -> dict[str, np.ndarray]:
    abstracts = list(dict.fromkeys(arc.abstract for group in groups for arc in group if arc.abstract))
    encoded = encoders.read(spec, abstracts)
    vectors = torch.from_numpy(np.array([encoded[abstract].vector for abstract in abstracts]))
    rows, numbers = {abstract: row for row, abstract in enumerate(abstracts)}, count()
    examples = [
        [
            Example(mask(story).sentences, number, rows.get(arc.abstract, NO_ABSTRACT))
            for arc, number in zip(group, numbers, strict=False)
            for story in arc.stories
        ]
        for group in groups
    ]
    torch.manual_seed(seed)
    torch.set_num_threads(encoders.compute.cores)
    texts = [example.text for group in examples for example in group]
    encoder = TunableEncoder(spec, texts, settings.layers, settings.rank, encoders)
    data = GroupData(examples, settings.batch_size, seed)
    fit(
        quiet_trainer(max_epochs=settings.epochs, logger=logger),
        ContrastiveTuner(encoder, vectors, settings),
        data,
    )
    return encoder.factors()

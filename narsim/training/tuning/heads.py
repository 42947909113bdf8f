"""Heads as they are trained. `narsim.encoders.heads` runs what they export."""

from collections.abc import Mapping

import numpy as np
import torch
from torch.nn.functional import normalize

from narsim.cards.motifs import ENDINGS
from narsim.encoders.heads import Head, places_of
from narsim.judge.settings import ASPECTS
from narsim.training.tuning.encoder import EncodedBatch
from narsim.training.tuning.targets import Targets

# Adam moves every parameter at about the same pace, so these set how fast each array learns.
_QUERY_PACE, _PLACES_PACE, _ASPECT_PACE, _TAG_PACE = 4.0, 20.0, 0.3, 15.0
_MEMORY = 0.95  # of the running mean, a step


class TrainedHead(torch.nn.Module):
    """Its linear map is `start` and a learned change. It sees pooled vectors less their running mean."""

    mean: torch.Tensor

    def __init__(self, start: torch.Tensor, pace: float) -> None:
        super().__init__()
        self.start, self.pace = start, pace
        self.query = torch.nn.Parameter(torch.zeros(start.shape[1]))
        self.places = torch.nn.Parameter(torch.zeros(places_of(1).shape[1]))
        self.change = torch.nn.Parameter(torch.zeros_like(start))
        self.bias = torch.nn.Parameter(torch.zeros(len(start)))
        self.register_buffer("mean", torch.zeros(start.shape[1]))
        self.offset: torch.Tensor | None = None  # the bias of a head that was trained before

    def start_from(self, head: Head) -> None:
        self.start, self.offset = torch.from_numpy(head.weight), torch.from_numpy(head.bias)
        self.query.data = torch.from_numpy(head.query) / _QUERY_PACE
        self.places.data = torch.from_numpy(head.places) / _PLACES_PACE

    def forward(self, batch: EncodedBatch) -> torch.Tensor:
        pooled = normalize(torch.stack(list(map(self._pool, batch.sentences, batch.lengths))))
        if self.training:
            self.mean = self.mean.lerp(pooled.detach().mean(dim=0), 1 - _MEMORY * bool(self.mean.any()))
        return self._map(pooled)

    @torch.no_grad()
    def export(self) -> Head:
        arrays = (
            _QUERY_PACE * self.query,
            _PLACES_PACE * self.places,
            self.start + self.pace * self.change,
            self._map(torch.zeros_like(self.mean)),
        )
        return Head(*(array.numpy().astype(np.float16) for array in arrays))

    def _map(self, pooled: torch.Tensor) -> torch.Tensor:
        offset = -self.mean @ self.start.T if self.offset is None else self.offset
        return pooled @ self.start.T + offset + self.pace * ((pooled - self.mean) @ self.change.T + self.bias)

    def _pool(self, sentences: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
        places = torch.from_numpy(places_of(len(lengths)))
        logits = _QUERY_PACE * normalize(sentences) @ self.query + _PLACES_PACE * places @ self.places
        return (logits + lengths.log()).softmax(dim=0) @ sentences


def make_heads(targets: Targets, width: int) -> Mapping[str, TrainedHead]:
    """An aspect's head starts as the story's own vector, and a motif's as the cosine with its name."""
    heads = {
        part: TrainedHead(torch.eye(targets.vectors[part].shape[1], width), _ASPECT_PACE)
        for part in ASPECTS
        if part in targets.vectors
    }
    if "ending" in targets.tags:
        heads["ending"] = TrainedHead(torch.zeros(len(ENDINGS), width), _TAG_PACE)
    if "motifs" in targets.tags:
        names = targets.motif_names
        heads["motifs"] = TrainedHead(10 * names @ torch.eye(names.shape[1], width), _TAG_PACE)
    return heads

"""One ranker's weights, with a row for each fold. The rows share batches and nothing else."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch.nn.functional import softplus

from narsim.model.ranker import Ranker, Term, contributions


class FoldWeights(torch.nn.Module):
    """Weights start in the proportions of `priors` and are shrunk towards them, at any overall size.

    A name without a prior, such as a judge's margin, starts at zero and is free of that pull.
    `settings` are the hyperparameters of `FusionRanker`.
    """

    def __init__(
        self, names: Sequence[str], priors: Mapping[str, float], scales: torch.Tensor, settings: Any
    ) -> None:
        super().__init__()
        self.names, self.settings = list(names), settings
        prior = torch.tensor([float(priors.get(name, 0)) for name in names])
        self.register_buffer("start", prior / prior.sum().clamp(min=1e-9), persistent=False)
        self.register_buffer("shrunk", torch.tensor([name in priors for name in names]), persistent=False)
        self.register_buffer("scales", scales.float())
        self.weights = torch.nn.Parameter(self.start.repeat(len(scales), 1))

    def forward(self, margins: torch.Tensor) -> torch.Tensor:
        """Log-odds that A is closer, by triple and fold, as prediction would give them."""
        return contributions(margins, self.scales, self.pruned()).sum(dim=-1)

    def loss(self, margins: torch.Tensor, seen: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
        """Each fold's mean logistic loss on the triples that it may see."""
        scores = contributions(margins, self.scales, self.weights).sum(dim=-1)
        losses = softplus(torch.where(labels[:, None], -scores, scores))
        return (losses * seen).sum(dim=0) / seen.sum(dim=0).clamp(min=1)

    def penalty(self) -> torch.Tensor:
        """Each fold's, to be divided by the number of its triples."""
        direction = self.start / self.start.norm().clamp(min=1e-9)
        along = (self.weights * direction).sum(dim=1, keepdim=True) * direction
        astray, moved = (self.weights - along) * self.shrunk, self.weights - self.start
        return (self.settings.shrinkage * astray**2 + self.settings.l2 * moved**2).sum(dim=1) / 2

    def constrain(self) -> None:
        if self.settings.nonnegative:
            self.weights.data.clamp_(min=0)

    def pruned(self) -> torch.Tensor:
        """Tiny weights are zero, so that prediction can skip their features.

        A feature is held against the features alone, or a strong judge would wipe out many small ones.
        """
        size = self.weights.abs()
        of_features, of_all = ((size * mask).amax(dim=1, keepdim=True) for mask in (self.shrunk, 1))
        return self.weights * (size >= self.settings.prune * torch.where(self.shrunk, of_features, of_all))

    def ranker(self) -> Ranker:
        """The fold that saw every triple."""
        return dict(
            zip(self.names, map(Term, self.scales[0].tolist(), self.pruned()[0].tolist()), strict=True)
        )

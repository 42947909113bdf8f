"""Weights in int8, as both prediction and tuning round them."""

import torch


def round_columns(matrix: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """A matrix as int8, and each column's step.

    A CPU without VNNI adds two neighbouring rows' products in 16 bits. So no two neighbours may add up to
    more than 128, and then nothing overflows.
    """
    pairs = torch.nn.functional.pad(matrix, (0, 0, 0, len(matrix) % 2)).unflatten(0, (-1, 2))
    steps = pairs.sum(dim=1).abs().maximum(pairs.abs().amax(dim=1)).amax(dim=0).clamp(min=1e-12) / 127
    return (matrix / steps).round().to(torch.int8), steps

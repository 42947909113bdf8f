"""Frozen linear layers that multiply in int8, on the way forward and on the way back."""

from collections.abc import Callable
from functools import cache
from typing import Any

import torch

from narsim.encoders.rounding import round_columns
from narsim.errors import NarSimError

Product = Callable[[torch.Tensor], torch.Tensor]
_ROWS = 32  # inputs are padded to a multiple, since oneDNN keeps a kernel and its memory for every shape


def use_int8(model: torch.nn.Module) -> None:
    if not hasattr(torch.ops.onednn, "qlinear_prepack"):
        raise NarSimError("This PyTorch has no int8 products. Tune without compute.precision=int8.")
    for layer in model.modules():
        if isinstance(layer, torch.nn.Linear):
            layer.forward = _Layer(layer)


class _Layer:
    def __init__(self, linear: torch.nn.Linear) -> None:
        self.bias, self.forward = linear.bias, _product(linear.weight.T)
        self.backward = cache(lambda: _product(linear.weight))  # the lower layers never need it

    def __call__(self, rows: torch.Tensor) -> torch.Tensor:
        return _Function.apply(rows, self)


class _Function(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, rows: torch.Tensor, layer: _Layer) -> torch.Tensor:
        context.layer, result = layer, layer.forward(rows)
        return result if layer.bias is None else result.add_(layer.bias)

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> tuple[torch.Tensor, None]:
        return context.layer.backward()(gradient), None


def _product(matrix: torch.Tensor) -> Product:
    """`rows @ matrix`, with a scale for each row and each column."""
    codes, steps = round_columns(matrix)
    packed = torch.ops.onednn.qlinear_prepack(codes.T.contiguous(), None)
    zeros = torch.zeros(len(steps), dtype=torch.long)

    def product(rows: torch.Tensor) -> torch.Tensor:
        scale = rows.amax(-1, keepdim=True).maximum(-rows.amin(-1, keepdim=True)).clamp(min=1e-30) / 127
        rounded = (rows * (1 / scale)).add_(128.5).to(torch.uint8)
        count = scale.numel()
        padded = torch.nn.functional.pad(rounded.reshape(count, -1), (0, 0, 0, -count % _ROWS))
        result = torch.ops.onednn.qlinear_pointwise(
            padded, 1.0, 128, packed, steps, zeros, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return result[:count].view(*rows.shape[:-1], -1).mul_(scale)

    return product

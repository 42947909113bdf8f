"""The PyTorch back end: bf16 CPUs, GPUs, and models that do not convert to ONNX."""

from collections.abc import Iterator

import numpy as np
import torch

from narsim.encoders.network import ModelKind, Network
from narsim.encoders.settings import Compute, ModelSpec
from narsim.encoders.torch_modules import load_module
from narsim.errors import NarSimError, first_line


class TorchNetwork(Network):
    def __init__(self, kind: ModelKind, spec: ModelSpec, compute: Compute) -> None:
        self.device = compute.device
        try:
            torch.zeros(1, device=self.device)
        except (RuntimeError, AssertionError) as error:
            raise NarSimError(f"Cannot use compute.device={self.device}: {first_line(error)}") from error
        torch.set_num_threads(compute.cores)
        module, self.tokenizer, self.layout = load_module(kind, spec)
        self.module = module.to(self.device, torch.bfloat16 if compute.precision == "bf16" else torch.float32)
        self.batch_tokens = 2048 if self.device == "cpu" else 16384

    def forward(self, inputs: list[dict[str, np.ndarray]]) -> Iterator[list[np.ndarray]]:
        for batch in inputs:
            with torch.inference_mode():
                outputs = self.module(*(torch.from_numpy(array).to(self.device) for array in batch.values()))
            yield [output.cpu().numpy() for output in outputs]

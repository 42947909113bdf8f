"""The ONNX Runtime back end. After a model's one conversion it needs no PyTorch."""

import json
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime
from safetensors.numpy import load_file

from narsim.encoders.network import ModelKind, Network, TokenLayout, plain_tokenizer
from narsim.encoders.onnx_conversion import (
    ConversionError,
    converted_folder,
    ensure_converted,
    record_failure,
)
from narsim.encoders.settings import Compute, ModelSpec
from narsim.errors import first_line
from narsim.files.derived import locked

_INT8_TOLERANCE = 0.2  # of the probe's largest value


class OnnxNetwork(Network):
    def __init__(self, kind: ModelKind, spec: ModelSpec, compute: Compute) -> None:
        self.threads, self.int8 = compute.cores, compute.precision == "int8"
        # A story alone already fills a core, so this batches sentences. In int8 they would share a scale.
        self.batch_tokens = 1 if self.int8 else 256
        folder = converted_folder(kind, spec, self.int8)
        try:
            with locked(folder):
                ensure_converted(kind, spec, folder, self.int8)
                self._open(folder)
        except OSError as error:
            raise ConversionError(f"{folder.parent} cannot be written: {error.strerror}") from error

    def _open(self, folder: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        options.enable_mem_pattern = False
        try:
            self.layout = TokenLayout(**json.loads((folder / "layout.json").read_text()))
            self.tokenizer = plain_tokenizer((folder / "tokenizer.json").read_text(encoding="utf-8"))
            self.session = onnxruntime.InferenceSession(
                folder / "model.onnx", options, ["CPUExecutionProvider"]
            )
            probe = load_file(folder / "probe.safetensors")
            tolerance = _INT8_TOLERANCE * np.abs(probe["expected"]).max() if self.int8 else 1e-3
            matches = np.allclose(self._forward(probe)[0], probe["expected"], atol=tolerance)
        except Exception as error:  # these libraries raise bare Exceptions
            raise record_failure(folder, first_line(error)) from error
        if not matches:
            raise record_failure(folder, "its ONNX form gives other values")

    def _forward(self, batch: dict[str, np.ndarray]) -> list[np.ndarray]:
        return self.session.run(None, {entry.name: batch[entry.name] for entry in self.session.get_inputs()})

    def forward(self, inputs: list[dict[str, np.ndarray]]) -> Iterator[list[np.ndarray]]:
        """One batch a core, so that none waits for another. A handful, as in `compare`, share the cores."""
        workers = len(inputs) if self.threads < len(inputs) <= 1.5 * self.threads else self.threads
        with ThreadPoolExecutor(workers) as pool:
            running: deque[Future[list[np.ndarray]]] = deque()
            for batch in inputs:
                running.append(pool.submit(self._forward, batch))
                if len(running) > 2 * self.threads:
                    yield running.popleft().result()
            yield from (future.result() for future in running)

"""The ONNX Runtime back end. After a model's one conversion it needs no PyTorch."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path

import numpy as np
import onnxruntime
from filelock import FileLock
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from narsim.encoders.network import ModelKind, Network, TokenLayout
from narsim.encoders.settings import Compute, ModelSpec
from narsim.errors import first_line
from narsim.paths import PACKAGE, user_cache
from narsim.progress import log


class ConversionError(Exception):
    """The model has no working ONNX form."""


class OnnxNetwork(Network):
    batch_tokens = 256  # a story alone already fills the cores; this batches sentences

    def __init__(self, kind: ModelKind, spec: ModelSpec, compute: Compute) -> None:
        self.threads = compute.cores
        folder = user_cache() / "models" / f"{Path(spec.name).name}-{kind}-{spec.identity()}-v1"
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            try:
                self._open(folder)
            except ConversionError:  # not converted yet, or damaged since
                _convert(kind, spec.pinned(), folder)
                self._open(folder)

    def _open(self, folder: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        options.enable_mem_pattern = False
        try:
            self.layout = TokenLayout(**json.loads((folder / "layout.json").read_text()))
            self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
            self.session = onnxruntime.InferenceSession(
                folder / "model.onnx", options, ["CPUExecutionProvider"]
            )
            probe = load_file(folder / "probe.safetensors")
            matches = np.allclose(self._forward(probe)[0], probe["expected"], atol=1e-3)
        except Exception as error:  # these libraries raise bare Exceptions
            raise ConversionError(first_line(error)) from error
        if not matches:
            raise ConversionError("its ONNX form gives other values")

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


def _convert(kind: ModelKind, spec: ModelSpec, folder: Path) -> None:
    log.info("Converting %s for this CPU. This happens once.", spec.name)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        (converted := Path(scratch) / "model").mkdir()
        done = subprocess.run(
            [sys.executable, "-P", "-m", "narsim.encoders.onnx_export"],
            input=json.dumps({"kind": kind, "spec": asdict(spec), "folder": str(converted)}),
            env=os.environ | {"PYTHONPATH": os.pathsep.join([str(PACKAGE.parent), *filter(None, sys.path)])},
            capture_output=True,
            text=True,
        )
        if done.returncode:
            raise ConversionError((done.stderr.strip() or "the conversion was killed").splitlines()[-1])
        shutil.rmtree(folder, ignore_errors=True)
        converted.rename(folder)

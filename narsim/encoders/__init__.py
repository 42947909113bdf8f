"""Bi-encoders and cross-encoders: back ends, batching and the cache."""

import os

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # ONNX Runtime otherwise reports to its maker

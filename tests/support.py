import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
E5 = "intfloat/e5-small-v2"

needs_official_data = pytest.mark.skipif(
    not os.environ.get("NARSIM_DATA_DIR"), reason="the official data is absent: set NARSIM_DATA_DIR"
)


def write_triples(path, triples):
    rows = [
        {"id": t.id, "anchor_text": t.anchor, "text_a": t.a, "text_b": t.b, "text_a_is_closer": t.label}
        for t in triples
    ]
    return write_rows(path, rows)


def write_rows(path, rows):
    Path(path).write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


def read_rows(path):
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines()]


def manifest(folder):
    return json.loads(Path(folder, "checkpoint.json").read_text())


def weights(folder):
    return {entry["name"]: entry["weight"] for entry in manifest(folder)["features"]}


def run_python(*arguments, as_user=False, **environment):
    """Python in a process of its own. With `as_user`, file permissions hold even for root."""
    drop = ["setpriv", "--bounding-set", "-dac_override"] if as_user and os.geteuid() == 0 else []
    variables = (
        os.environ | {"PYTHONPATH": str(ROOT)} | {name: str(value) for name, value in environment.items()}
    )
    return subprocess.run([*drop, sys.executable, *arguments], env=variables, capture_output=True, text=True)

import json
import shutil
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

from narsim.encoders import onnx_conversion
from narsim.encoders.encoders import Encoders
from narsim.encoders.settings import Compute, ModelSpec
from narsim.text.sentences import split_sentences
from tests.encoders.tiny import STORY, build, prompted
from tests.support import run_python

ONNX, TEXT = Compute(backend="onnx"), tuple(split_sentences(STORY))
REFUSAL = """
import torch
def refuse(*_, **__):
    raise RuntimeError("an unknown operator")
torch.onnx.export = refuse
"""
READ = """
import json, sys
from narsim.encoders.encoders import Encoders
from narsim.encoders.settings import Compute, ModelSpec
from narsim.paths import cache_folder

encoders, texts = Encoders(cache_folder(None), Compute(backend="onnx")), [(text,) for text in sys.argv[2:]]
found = encoders.read(ModelSpec(sys.argv[1]), texts)
print(json.dumps([found[text].vector.tolist() for text in texts]))
assert "torch" not in sys.modules
"""


@pytest.fixture(scope="module")
def converted(tmp_path_factory):
    """A model, its library's form of it, and a user's cache that holds its conversion."""
    folder = tmp_path_factory.mktemp("conversion")
    library = build(folder / "model", truncate_dim=8, **prompted("query: "))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NARSIM_HOME", str(folder / "home"))
        Encoders(folder, ONNX).network("bi", spec := ModelSpec(str(folder / "model")))
    return spec, library, folder / "home"


@pytest.fixture
def folder(converted, tmp_path, monkeypatch):
    """That of the conversion, in a copy of that cache."""
    monkeypatch.setenv("NARSIM_HOME", str(shutil.copytree(converted[2], tmp_path / "home")))
    return onnx_conversion.converted_folder("bi", converted[0])


def back_end(spec, tmp_path):
    return type(Encoders(tmp_path, ONNX).network("bi", spec)).__name__


def test_the_converted_model_matches_the_library(converted, folder, tmp_path):
    spec, library, _ = converted
    assert back_end(spec, tmp_path) == "OnnxNetwork"
    found = Encoders(tmp_path, ONNX).read(spec, [TEXT])[TEXT].vector
    assert found == pytest.approx(library.encode(STORY, normalize_embeddings=True), abs=1e-3)


def test_any_damaged_file_is_converted_again(converted, folder, tmp_path, monkeypatch, caplog):
    whole, conversions = converted[2] / "models" / folder.name, []

    def convert(*_):
        conversions.append(shutil.copytree(whole, folder, dirs_exist_ok=True))

    monkeypatch.setattr(onnx_conversion, "_convert", convert)
    for count, path in enumerate(sorted(folder.iterdir()), 1):
        path.write_bytes(path.read_bytes()[:-1] + b"\1")
        assert back_end(converted[0], tmp_path) == "OnnxNetwork"
        assert len(conversions) == count, path
    assert "is damaged" in caplog.text


def test_a_model_that_does_not_convert_runs_in_pytorch_and_is_not_tried_again(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("NARSIM_HOME", str(tmp_path))
    build(tmp_path / "model")
    (tmp_path / "sitecustomize.py").write_text(REFUSAL)
    monkeypatch.syspath_prepend(tmp_path)  # the converting process inherits the path
    spec, conversions = ModelSpec(str(tmp_path / "model")), []
    assert back_end(spec, tmp_path) == "TorchNetwork"
    monkeypatch.setattr(onnx_conversion, "_convert", lambda *_: conversions.append(1))
    assert back_end(spec, tmp_path) == "TorchNetwork"
    assert caplog.text.count("an unknown operator") == 2
    assert not conversions
    monkeypatch.setattr(onnx_conversion, "version", lambda library: "a newer one")
    back_end(spec, tmp_path)
    assert conversions


@pytest.mark.parametrize("with_vectors", [True, False])
def test_a_read_only_home_serves_its_models_and_vectors(converted, folder, tmp_path, with_vectors):
    spec, library, _ = converted
    if with_vectors:
        Encoders(tmp_path / "home/cache", ONNX).read(spec, [(STORY,)])
    for path in [tmp_path / "home", *(tmp_path / "home").rglob("*")]:
        path.chmod(0o555)
    done = run_python("-c", READ, spec.name, STORY, "The father waits!", as_user=True)
    assert done.returncode == 0, done.stderr
    expected = library.encode([STORY, "The father waits!"], normalize_embeddings=True)
    assert json.loads(done.stdout) == pytest.approx(expected, abs=1e-3)
    assert done.stderr.count("is read-only") == 1


def test_a_killed_run_takes_its_conversion_along_and_leaves_nothing(converted, folder):
    shutil.rmtree(folder)
    (folder.parent / ".narsim-of-a-power-cut/content/weights").mkdir(parents=True)
    with subprocess.Popen([sys.executable, "-c", READ, converted[0].name, STORY]) as run:
        children = []
        while not any("narsim.encoders.onnx_conversion" in child.cmdline() for child in children):
            assert run.poll() is None
            time.sleep(0.05)
            children = psutil.Process(run.pid).children()
        run.kill()
    with suppress(psutil.NoSuchProcess):
        while children[0].status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.05)
    assert [path.suffix for path in folder.parent.iterdir()] in ([], [".lock"])

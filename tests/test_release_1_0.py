"""What release 1.0 offered still works. The fixtures were written by that release."""

import csv
import inspect
import json
import shutil
from functools import reduce
from importlib import import_module
from pathlib import Path

import pytest

import narsim as package
from narsim import Compute, NarSim
from narsim.cli.config import configure
from narsim.encoders.settings import BI_ENCODER
from tests.support import MINILM, ROOT, manifest, weights

RELEASE = ROOT / "tests/fixtures/release-1.0"
COMMANDS, INTERFACE, SCORES, RESUMED = (
    json.loads((RELEASE / f"{name}.json").read_text()) for name in ("commands", "python", "scores", "resumed")
)
RUN = [  # the settings of the run in the fixtures, which stopped after two epochs
    "data.train=example",
    "experiment=fast",
    f"encoder.name={MINILM}",
    "features.alignment=null",
    "features.outcome={kind:component,component:outcome,prior:1}",
    "compute.precision=fp32",
    "seed=3",
    "ranker.batch_size=16",
    "ranker.l2=30",
]


def typed(value):
    if isinstance(value, list):
        return f"[{','.join(value)}]"
    return value.replace("???", "x") if isinstance(value, str) else json.dumps(value)


@pytest.mark.parametrize("command", COMMANDS)
def test_every_setting_and_preset_is_still_taken(command):
    settings, released = import_module(f"narsim.cli.{command}").Settings, COMMANDS[command]
    required = [f"{key}=x" for key, value in released["settings"].items() if value == "???"]
    everything = [f"{key}={typed(value)}" for key, value in released["settings"].items()]
    assert isinstance(configure(command, settings, everything), settings)
    for group, names in released["presets"].items():
        for name in names:
            assert isinstance(configure(command, settings, [*required, f"{group}={name}"]), settings)


@pytest.mark.parametrize("name", INTERFACE)
def test_the_python_interface_keeps_its_arguments(name):
    found, released = reduce(getattr, name.split("."), package), INTERFACE[name]
    assert name.split(".")[0] in package.__all__
    if released is None:
        assert isinstance(found, property)
        return
    now = [
        [one.name, one.kind.name, None if one.default is one.empty else repr(one.default)]
        for one in inspect.signature(found).parameters.values()
    ]
    positional = [one for one in released if one[1] != "KEYWORD_ONLY"]
    required = [name for name, _, default in released if default is None]  # these may gain a default
    now = [[name, kind, None if name in required else default] for name, kind, default in now]
    assert now[: len(positional)] == positional
    assert all(one in now for one in released)
    assert all(default is not None for *_, default in (one for one in now if one not in released))


@pytest.mark.parametrize(
    ("name", "released"), [("default-1.0", "default"), ("fast-1.0", "fast"), ("duluth",) * 2]
)
def test_the_released_checkpoints_score_and_embed_as_they_did(name, released, example):
    model, expected = NarSim.load(name, compute=Compute(precision="fp32")), SCORES[released]
    for verdict, old in zip(model.predict(example[:3]), expected["verdicts"], strict=True):
        assert verdict.contributions == pytest.approx(old["contributions"], abs=0.005)
        assert verdict.probability == pytest.approx(old["probability"], abs=0.002)
        assert (verdict.text_a_is_closer, verdict.decided_by) == (old["text_a_is_closer"], old["decided_by"])
    vectors = model.embed(example[0].stories)
    assert vectors.shape[1] == expected["dimensions"]
    assert vectors[1:] @ vectors[0] == pytest.approx(expected["cosines"], abs=0.001)


def test_a_released_last_ckpt_resumes_to_the_weights_that_the_release_reached(narsim):
    shutil.copytree(RELEASE / "run", "run")
    narsim("train", *RUN, "ranker.epochs=6", "resume=run/last.ckpt", "output=out")
    assert weights("out") == pytest.approx(RESUMED["weights"], abs=1e-3)
    assert weights("run") != pytest.approx(RESUMED["weights"], abs=1e-2)
    assert manifest("out")["metrics"]["cv"]["log_loss"] == pytest.approx(RESUMED["cv_log_loss"], abs=1e-3)
    with Path("out/logs/version_0/metrics.csv").open() as curves:
        assert {row["epoch"] for row in csv.DictReader(curves) if row["train/loss"]} == {"2", "3", "4", "5"}
    narsim("train", *RUN, "ranker.epochs=7", "resume=out/last.ckpt", "output=further")
    assert weights("further").keys() == RESUMED["weights"].keys()


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ([], MINILM),
        (["encoder.adapter=null"], MINILM),
        ([f"encoder.adapter={ROOT}/checkpoints/adapters/all-mpnet-base-v2.safetensors"], BI_ENCODER),
        (["encoder.adapter=auto-1.0"], BI_ENCODER),
        (["encoder.revision=main"], BI_ENCODER),
    ],
)
def test_fast_still_takes_an_adapter_or_a_revision_of_the_encoder_that_it_had(given, expected):
    settings = configure("train", import_module("narsim.cli.train").Settings, ["experiment=fast", *given])
    assert [spec.name for spec in settings.encoder.specs()] == [expected]

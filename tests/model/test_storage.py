import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

from narsim import Compute, NarSim, NarSimError
from narsim.model.catalogue import find_checkpoint
from narsim.model.storage import load_checkpoint, save_checkpoint
from tests.support import ROOT

FIXTURE = ROOT / "tests/fixtures/checkpoint-v1"


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(FIXTURE, tmp_path / "copy")


def test_format_1_opens_whole_and_scores_as_it_did(example):
    model = NarSim.load(FIXTURE, compute=Compute(backend="torch", precision="fp32"))
    expected = json.loads((FIXTURE / "expected.json").read_text())
    assert model.predict(example[:1])[0].contributions == pytest.approx(expected, abs=0.005)
    assert model.checkpoint.fusion.ranker["vote_forward"].weight > 0
    assert model.checkpoint.has_seen(example[0].swapped())
    assert not model.checkpoint.has_seen(example[-1])


def test_saving_again_loses_nothing(tmp_path):
    save_checkpoint(load_checkpoint(FIXTURE), tmp_path)
    before, after = (json.loads((place / "checkpoint.json").read_text()) for place in (FIXTURE, tmp_path))
    assert after["fusion"].pop("polling")["mode"] == "votes"
    assert after.pop("unrelated") == []
    assert {entry.pop("plugin") for entry in after["features"]} == {None}
    assert {entry["settings"].pop("keep_quantities", False) for entry in after["features"]} == {False}
    assert after == before | {"lexicon_digest": after["lexicon_digest"], "format": 2}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda data: data.update(format=3, features="new"), "format 3, newer .* Upgrade narsim"),
        (lambda data: data.pop("format"), "damaged: it lacks 'format'"),
        (lambda data: data.update(features=[]), "no features"),
        (lambda data: data["features"][0].update(weight=float("nan")), "weight should be a finite number"),
        (lambda data: data["features"][0].update(scale=0), "scale should be greater than 0"),
        (lambda data: data["features"][0].update(kind="os.system"), "needs a plug-in .* of kind 'os.system'"),
        (lambda data: data["features"][0].update(state=["absent"]), "it lacks"),
        (lambda data: data["features"][0].update(state=[]), "damaged: the state of .* lacks mean"),
        (
            lambda data: data["features"][0].update(kind="alignment", settings={"encoder": {"name": "any"}}),
            "lacks rarity",
        ),
        (
            lambda data: data["features"][0]["settings"]["encoder"].update(adapter="../x"),
            "not among its files",
        ),
        (lambda data: data["fusion"]["ranker"].update(stray={"scale": 1, "weight": 1}), "vote weights"),
    ],
)
def test_a_newer_or_damaged_manifest_is_refused(folder, change, message):
    data = json.loads((folder / "checkpoint.json").read_text())
    change(data)
    (folder / "checkpoint.json").write_text(json.dumps(data))
    with pytest.raises(NarSimError, match=message):
        load_checkpoint(folder)


@pytest.mark.parametrize("pattern", ["checkpoint.json", "tensors.*", "adapter*"])
def test_a_cut_or_missing_file_is_refused(folder, pattern):
    (file,) = folder.glob(pattern)
    file.write_bytes(file.read_bytes()[:-20])
    with pytest.raises(NarSimError, match="damaged"):
        load_checkpoint(folder)
    file.unlink()
    with pytest.raises(NarSimError, match=f"incomplete: {file.name}"):
        load_checkpoint(folder)


def with_mean(folder, mean):
    checkpoint = load_checkpoint(FIXTURE)
    name = next(iter(checkpoint.features))
    save_checkpoint(replace(checkpoint, states=checkpoint.states | {name: {"mean": mean}}), folder)
    return folder


@pytest.mark.parametrize("mean", [np.zeros(0), np.zeros((1, 384)), np.full(384, np.nan)])
def test_a_state_that_is_no_vector_is_refused(tmp_path, mean):
    with pytest.raises(NarSimError, match=r"damaged: the mean of .* is not a vector"):
        load_checkpoint(with_mean(tmp_path, mean))


def test_a_state_of_another_encoder_is_refused(tmp_path, example):
    model = NarSim.load(with_mean(tmp_path, np.zeros(1)), compute=Compute(backend="torch", precision="fp32"))
    with pytest.raises(NarSimError, match="does not fit its encoder"):
        model.predict(example[:1])


def test_an_unknown_name_lists_the_shipped_ones():
    with pytest.raises(NarSimError, match=r"cards, default, default-1\.0, duluth, fast"):
        find_checkpoint("https://example.org/model")

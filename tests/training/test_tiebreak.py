import shutil

import pytest

from narsim import Compute, NarSimError, train
from narsim.encoders.hub import fetch
from narsim.encoders.settings import CROSS_ENCODER
from tests.support import MINILM


def test_a_model_that_is_no_cross_encoder_is_refused_before_anything_is_saved(weak, tmp_path):
    settings = {"tiebreak": {"enabled": True}, "cross_encoder": {"name": MINILM}}
    with pytest.raises(NarSimError, match="is not a cross-encoder"):
        train(weak(compute=Compute(backend="torch"), **settings), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_cross_encoders_folder_is_found_from_anywhere(weak, tmp_path, monkeypatch):
    folder = shutil.copytree(fetch(CROSS_ENCODER).folder, tmp_path / "mine")
    monkeypatch.chdir(tmp_path)
    model = train(weak(cross_encoder={"name": "mine"}, ranker={"epochs": 1}), "out", logger="none")
    assert model.checkpoint.tiebreak.cross_encoder.name == str(folder.resolve())

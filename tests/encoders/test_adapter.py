import runpy
from pathlib import Path

import numpy as np
import pytest

from narsim.encoders.adapter import adapter_file
from tests.support import ROOT


def test_an_adapters_bytes_have_one_file_which_is_mended(tmp_path, monkeypatch):
    monkeypatch.setenv("NARSIM_HOME", str(tmp_path))
    path = Path(adapter_file(b"one"))
    assert path.is_relative_to(tmp_path)
    assert adapter_file(b"two") != str(path)
    path.write_bytes(b"on")
    assert adapter_file(b"one") == str(path)
    assert path.read_bytes() == b"one"


def test_adapters_average_into_their_mean_change():
    average = runpy.run_path(str(ROOT / "scripts/average_adapters.py"))["average"]
    up, down = np.array([[1.0], [2]]), np.array([[3.0, 0, 1]])
    one = {"top.up": up, "top.down": down, "heads.theme.bias": np.ones(2)}
    other = one | {"top.up": 3 * up, "low.up": up, "low.down": down, "heads.theme.bias": np.zeros(2)}
    mean = average([one, other])
    assert mean["top.up"] @ mean["top.down"] == pytest.approx(2 * up @ down, abs=0.02)
    assert mean["low.up"] @ mean["low.down"] == pytest.approx(up @ down / 2, abs=0.02)
    assert mean["heads.theme.bias"].tolist() == [0.5, 0.5]


def test_a_theme_head_keeps_only_what_themes_vary_in():
    spread = runpy.run_path(str(ROOT / "scripts/abstract_theme.py"))["spread"]
    themes = np.array([[2.0, 0, 5], [-2, 0, 5], [0, 1, 5], [0, -1, 5]])
    assert spread(themes) @ [3, 4, 7] == pytest.approx([3, 2, 0])

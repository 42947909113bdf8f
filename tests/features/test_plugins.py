"""Each command is a process of its own here, since a feature stays registered once it is imported."""

import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from narsim import Feature, NarSimError
from narsim.features.registry import feature_class
from tests.support import NO_FEATURES, ROOT, read_rows, write_rows

PLUGIN = """
from dataclasses import dataclass
from pathlib import Path
from narsim import Feature

Path("imported").touch()

@dataclass(frozen=True)
class Marks(Feature):
    kind = "marks"
    mark: str = "?"

    def extract(self, pairs, encoders):
        return {(x, y): -abs(x.count(self.mark) - y.count(self.mark)) for x, y in pairs}
"""
PREDICT = ["predict", "input=in.jsonl", "checkpoint=out", "output=said.jsonl"]


def run(*arguments, site=""):
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, [str(ROOT), site]))}
    command = [sys.executable, "-P", "-m", "narsim", *arguments]
    return subprocess.run(command, capture_output=True, text=True, env=environment)


def test_a_plugin_trains_and_its_checkpoint_asks_for_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("my_marks.py").write_text(PLUGIN)
    rows = [{"anchor": f"Run {i}!", "a": "Go!", "b": "Stay.", "label": True} for i in range(4)]
    write_rows("in.jsonl", [*rows, {"anchor": "Wait.", "a": "Go!", "b": "Stay.", "label": False}])
    mine = "features.mine={kind:marks,mark:'!',prior:1}"
    trained = run("train", "data.train=in.jsonl", "plugins=[my_marks]", *NO_FEATURES, mine, "output=out")
    assert "plugins=[my_marks]" in trained.stdout.splitlines()[-1], trained.stderr

    Path("imported").unlink()
    error = run(*PREDICT, site=str(tmp_path)).stderr
    assert "needs the plug-in my_marks for its feature 'mine'" in error and "damaged" not in error
    assert not Path("imported").exists()
    assert not run(*PREDICT, "plugins=[my_marks]").returncode
    assert [row["text_a_is_closer"] for row in read_rows("said.jsonl")] == [True] * 4 + [False]

    (installed := Path("site/marks-1.0.dist-info")).mkdir(parents=True)
    (installed / "METADATA").write_text("Metadata-Version: 2.1\nName: marks\nVersion: 1.0\n")
    (installed / "entry_points.txt").write_text("[narsim.features]\nmarks = my_marks:Marks\n")
    Path("my_marks.py").rename("site/my_marks.py")
    assert not run(*PREDICT, site="site").returncode


def test_what_is_missing_is_named(narsim, few):
    assert (
        "Cannot import the plug-in absent" in narsim("predict", "input=x", "plugins=[absent]", fails=True).err
    )
    error = narsim("train", f"data.train={few}", "features.x={kind:nonesuch}", fails=True).err
    assert "plugins=[MODULE]" in error and "alignment, " in error


def test_a_plugin_cannot_take_the_place_of_a_feature_of_narsims():
    @dataclass(frozen=True)
    class Impostor(Feature):
        kind = "length"

    try:
        with pytest.raises(NarSimError, match="defines the kind length, which is narsim's own"):
            feature_class("length")
    finally:
        del Impostor.kind

"""The examples of docs/extending.md, run in order in an empty folder."""

import re
import shlex
import sys
from pathlib import Path

import pytest

from tests.support import ROOT, manifest, read_rows

BLOCKS = re.findall(r"(?s)```(\w+)\n(.*?)```", (ROOT / "docs/extending.md").read_text(encoding="utf-8"))


@pytest.mark.filterwarnings("ignore::lightning.fabric.utilities.warnings.PossibleUserWarning")
def test_every_example_runs_and_prints_what_the_page_says(narsim, capfd, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    names, printed = {}, ""
    for language, code in BLOCKS:
        if code.startswith("# my_features.py"):
            Path("my_features.py").write_text(code)
        elif language == "yaml":
            Path("my_configs/experiment").mkdir(parents=True)
            Path("my_configs/experiment/mine.yaml").write_text(code)
        elif language == "python":
            exec(code, names)
            printed = capfd.readouterr().out
        elif language == "text":
            assert printed == code
        elif language == "bash":
            for line in code.splitlines():
                narsim(*shlex.split(line, comments=True)[1:])

    assert [row["contributions"]["mine"] > 0 for row in read_rows("why.jsonl")] == [True, False, True]
    assert len(read_rows("answers.jsonl")) == 40
    saved = manifest("mine")
    assert (saved["features"][-1]["settings"], saved["features"][-1]["plugin"]) == (
        {"mark": "!"},
        "my_features",
    )
    assert saved["training"]["settings"]["trainer"]["gradient_clip_val"] == 1
    from_python = names["TripleDataModule"](experiment="mine", config_dir="my_configs")
    assert (from_python.train.name, from_python.features["asks"]["prior"]) == ("example", 0.5)

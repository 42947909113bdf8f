import csv
import shlex
from pathlib import Path

import pytest

from narsim import NarSim
from narsim.encoders.encoders import Encoders
from tests.support import (
    E5,
    MINILM,
    ROOT,
    manifest,
    needs_official_data,
    read_rows,
    weights,
    write_rows,
    write_triples,
)

SMALL = [f"encoder.name={MINILM}", "trainer=quick"]


def test_training_reports_logs_and_prints_a_command_that_works(narsim, few):
    out = narsim("train", f"data.train={few}", "data.val=example", *SMALL, "output=my run, é=[1]").out
    assert "Cross-validated accuracy: " in out
    assert "Accuracy on example: " in out
    assert "cascade.below" in out
    with next(Path().glob("my run*/logs/*/metrics.csv")).open() as file:
        assert sum(bool(row["train/loss"]) for row in csv.DictReader(file)) == 5
    narsim(*shlex.split(out.splitlines()[-1])[1:], f"input={few}")
    assert Path("submission.zip").is_file()
    assert NarSim.load("latest").checkpoint.training["triples"] == 4


def test_a_second_run_loads_no_model(narsim, small, monkeypatch):
    monkeypatch.setattr(Encoders, "_load", lambda *_: pytest.fail("a model was loaded"))
    narsim("train", "data.train=example", *SMALL)
    assert len(list(Path("outputs").glob("*/checkpoint.json"))) == 1


def test_a_resumed_run_equals_a_whole_one(narsim):
    common = ["train", "data.train=example", *SMALL]
    narsim(*common, "ranker.epochs=2", "output=half")
    narsim(*common, "ranker.epochs=4", "output=resumed", "resume=half/last.ckpt")
    narsim(*common, "ranker.epochs=4", "output=whole")
    assert weights("resumed") == pytest.approx(weights("whole"))
    assert weights("half") != pytest.approx(weights("whole"))
    assert "Cannot resume" in narsim(*common, "resume=half/checkpoint.json", fails=True).err
    assert "no such file" in narsim(*common, "resume=https://example.org/x.ckpt", fails=True).err


def test_duluth_has_four_components_and_a_gap_on_the_scale_of_cosines(narsim, few):
    narsim("train", "experiment=duluth", f"data.train={few}", f"encoder.name={MINILM}", "ranker.epochs=0")
    model = NarSim.load("latest", tiebreak=False)
    assert list(model.checkpoint.ranker) == ["theme", "plot", "emotion", "outcome"]
    (triple, verdict), *_ = model.stream(read_rows(few))
    gap = abs(sum(model.margins([triple])[0].values()) / 4)
    assert verdict.decided_by == "ranker"
    for epsilon, decided_by in [(gap * 0.99, "ranker"), (gap * 1.01, "tiebreak")]:
        assert NarSim.load("latest", epsilon=epsilon).predict([triple])[0].decided_by == decided_by


def test_several_encoders_are_fused(narsim, few):
    both = f"encoder.name=[{MINILM},{E5}]"
    narsim("train", "experiment=fast", f"data.train={few}", both, "compute.backend=torch", "output=out")
    assert {"story", "story@e5-small-v2", "length"} <= weights("out").keys()
    assert all(
        len(entry["settings"]["encoder"]["revision"]) == 40 for entry in manifest("out")["features"][:2]
    )


def test_without_data_the_example_is_used_and_named(narsim, monkeypatch):
    monkeypatch.delenv("NARSIM_DATA_DIR", raising=False)
    result = narsim("train", *SMALL, "output=out")
    assert "bundled example" in result.err
    assert "model-written, model-labelled" in result.out
    assert "model-written, model-labelled" in manifest("out")["training"]["note"]
    assert "only a demo" in narsim("predict", "input=example", "checkpoint=out").err


def test_named_data_that_is_missing_is_an_error(narsim, monkeypatch):
    monkeypatch.delenv("NARSIM_DATA_DIR", raising=False)
    assert "gone.jsonl: no such file" in narsim("train", "data.train=gone.jsonl", fails=True).err
    assert "could not be downloaded" in narsim("train", "data.train=dev", fails=True).err
    monkeypatch.setenv("NARSIM_DATA_DIR", "nowhere")
    assert "nowhere" in narsim("train", fails=True).err
    assert not list(Path().iterdir())


def test_bad_rows_stop_training_or_are_counted(narsim, few):
    rows = read_rows(few)
    del rows[2]["text_a_is_closer"]
    common = ["train", f"data.train={write_rows('bad.jsonl', rows)}", *SMALL, "output=out"]
    assert "bad.jsonl, line 3" in narsim(*common, fails=True).err
    assert not Path("out").exists()
    assert "1 bad rows skipped" in narsim(*common, "data.skip_bad=true").out


def test_one_triple_trains(narsim, example):
    assert "too few" in narsim("train", f"data.train={write_triples('one.jsonl', example[:1])}", *SMALL).out


def test_shipped_checkpoints_are_never_overwritten(narsim, few):
    Path("link").symlink_to(ROOT / "checkpoints")
    for output in (ROOT / "checkpoints/default", "link/duluth"):
        assert "shipped" in narsim("train", f"data.train={few}", f"output={output}", fails=True).err


def test_the_benchmark_compares_two_designs(narsim, few):
    data = ["data.train=example", f"data.val={few}"]
    out = narsim("benchmark", *data, *SMALL, f"against={' '.join(SMALL)}").out
    assert out.count("+0.000 (+0.000 to +0.000)") == 6
    assert "Leave it" in out


@needs_official_data
def test_the_official_sample_trains(narsim):
    assert "39 triples (sample)" in narsim("train", "data.train=sample", "experiment=fast", *SMALL).out

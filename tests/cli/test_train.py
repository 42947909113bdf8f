import csv
import shlex
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from narsim import NarSim
from narsim.encoders.encoders import Encoders
from narsim.training.train import run_folder
from tests.support import (
    E5,
    MINILM,
    ROOT,
    SCORES,
    manifest,
    needs_official_data,
    read_rows,
    scored_rows,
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


def test_the_benchmark_measures_both_designs_alike(narsim):
    write_rows("train.jsonl", scored_rows(100)), write_rows("val.jsonl", scored_rows(100, seed=2))
    data = ["data.train=train.jsonl", "data.val=val.jsonl", "trainer=quick"]
    out = narsim("benchmark", *data, *SCORES, f"against={' '.join(SCORES)} features.x.a=noise_a").out
    assert out.splitlines()[:2] == [
        "features.x.a: noise_a in the baseline, cosine_a in the candidate",
        "Cross-validated on train.jsonl, 100 triples",
    ]
    for side, change in enumerate(["features.x.a=noise_a", "features.x.a=cosine_a"]):
        narsim("train", *data, *SCORES, change, "output=alone")
        losses = [float(line.split()[1 + side]) for line in out.splitlines() if line.startswith("log_loss")]
        assert losses == [round(manifest("alone")["metrics"][key]["log_loss"], 3) for key in ("cv", "val")]
    assert "Keep it" in out
    assert "are the same" in narsim("benchmark", *data, *SCORES, f"against={' '.join(SCORES)}").err


def test_trainer_settings_reach_lightning(narsim):
    def epochs_run(*settings):
        narsim("train", f"data.train={write_rows('in.jsonl', scored_rows(64))}", *SCORES, *settings)
        with (NarSim.load("latest").checkpoint.folder / "logs/version_0/metrics.csv").open() as file:
            return sum(bool(row["train/loss"]) for row in csv.DictReader(file))

    assert epochs_run("trainer.max_steps=6") == 3
    overfits = ["features.x.a=noise_a", "ranker.l2=0", "ranker.learning_rate=1", "ranker.epochs=99"]
    assert 2 <= epochs_run(*overfits, "trainer.early_stopping=true", "trainer.patience=1") < 10
    stop = "{_target_:lightning.pytorch.callbacks.EarlyStopping,monitor:cv/auc,min_delta:1,patience:1}"
    assert epochs_run(f"trainer.callbacks=[{stop}]") == 2
    assert (
        "Lightning refuses"
        in narsim("train", "data.train=in.jsonl", *SCORES, "trainer.precision=7", fails=True).err
    )


def test_tensorboard_reads_the_curves(narsim):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    write_rows("in.jsonl", scored_rows(20))
    narsim("train", "data.train=in.jsonl", *SCORES, "trainer=quick", "logger=tensorboard", "output=out")
    events = EventAccumulator("out/logs/version_0").Reload()
    assert len(events.Scalars("train/loss")) == 5
    assert events.Scalars("cv/auc")[-1].value == pytest.approx(manifest("out")["metrics"]["cv"]["auc"])


def test_runs_of_the_same_second_get_their_own_folders(narsim):
    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(run_folder, [None] * 16))) == 16


@needs_official_data
def test_the_official_sample_trains(narsim):
    assert "39 triples (sample)" in narsim("train", "data.train=sample", "experiment=fast", *SMALL).out

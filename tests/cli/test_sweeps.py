import json
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.support import MINILM, ROOT, SCORES, manifest, scored_rows, write_rows

SMALL = ["data.train=example", f"encoder.name={MINILM}"]


def read_run(path):
    """What the real client wrote: its config, history rows and exit code."""
    from wandb.proto.wandb_internal_pb2 import Record

    run, content, position, pending = {"config": {}, "history": []}, path.read_bytes(), 7, b""
    while position + 7 <= len(content):  # a LevelDB log: 32 kB blocks of (checksum, length, kind, data)
        if -position % 32768 in range(1, 7):
            position += -position % 32768
            continue
        size, kind = int.from_bytes(content[position + 4 : position + 6], "little"), content[position + 6]
        pending += content[position + 7 : position + 7 + size]
        position += 7 + size
        if kind in (1, 4):
            record, pending = Record.FromString(pending), b""
            run["config"] |= values(record.run.config.update)
            if record.HasField("history"):
                run["history"].append(values(record.history.item))
            if record.HasField("exit"):
                run["exit"] = record.exit.exit_code
    return run


def values(items):
    return {item.key or ".".join(item.nested_key): json.loads(item.value_json) for item in items}


def all_bytes(folder):
    return b"".join(path.read_bytes() for path in Path(folder).rglob("*") if path.is_file())


def test_a_sweep_logs_one_finished_run_for_each_setting(narsim, example):
    out = narsim("train", "-m", "ranker.epochs=2,4", "logger=wandb", *SMALL, "output=sweep").out
    for number, epochs in enumerate((2, 4)):
        (path,) = Path(f"sweep/{number}").glob("wandb/offline-run-*/*.wandb")
        run = read_run(path)
        metrics = json.loads(Path(f"sweep/{number}/checkpoint.json").read_text())["metrics"]
        assert (run["config"]["ranker"]["epochs"], run["exit"]) == (epochs, 0)
        assert sum("train/loss" in row for row in run["history"]) == epochs
        curve = [row for row in run["history"] if "weight/story" in row]
        assert (
            run["history"][-1]["cv/auc"]
            == metrics["cv"]["auc"]
            == pytest.approx(curve[-1]["cv/auc"], abs=1e-3)
        )
    aucs = [float(line.split("AUC ")[1][:5]) for line in out.splitlines() if "ranker.epochs=" in line]
    assert len(aucs) == 2
    assert aucs == sorted(aucs, reverse=True)
    assert example[0].anchor[:30].encode() not in all_bytes("sweep")


def test_the_runs_of_a_sweep_share_their_folds(narsim):
    common = [
        "train",
        "-m",
        f"data.train={write_rows('in.jsonl', scored_rows(40))}",
        *SCORES,
        "ranker.epochs=0",
    ]
    result = narsim(*common, "seed=0,1", "trainer=quick,thorough", "output=fair")
    assert len({manifest(f"fair/{number}")["metrics"]["cv"]["log_loss"] for number in range(4)}) == 1
    assert "has the folds of the first" in result.err
    assert "not comparable" in narsim(*common, "trainer.fold_seed=0,1", "output=own").err
    assert manifest("own/0")["metrics"]["cv"] != manifest("own/1")["metrics"]["cv"]


def test_stories_go_to_wandb_when_asked(narsim, example, monkeypatch, tmp_path):
    monkeypatch.setenv("WANDB_DATA_DIR", str(tmp_path))
    monkeypatch.setenv("WANDB_CACHE_DIR", str(tmp_path))
    narsim("train", "logger=wandb", "logger.stories=true", *SMALL, "ranker.epochs=1", "output=run")
    assert example[0].anchor[:30].encode() in all_bytes("run")


def test_the_sweep_file_makes_a_command_that_logs_its_metric(tmp_path):
    sweep = yaml.safe_load((ROOT / "configs/wandb_sweep.yaml").read_text())
    arguments = [
        f"{key}={range_.get('min') or range_['values'][0]}" for key, range_ in sweep["parameters"].items()
    ]
    macros = {
        "${env}": ["/usr/bin/env"],
        "${interpreter}": [sys.executable],
        "${program}": [ROOT / sweep["program"]],
        "${args_no_hyphens}": arguments,
    }
    command = [word for part in sweep["command"] for word in macros.get(part, [part])]
    done = subprocess.run([*command, *SMALL], cwd=tmp_path, capture_output=True, text=True, check=True)
    (path,) = tmp_path.glob("outputs/*/wandb/offline-run-*/*.wandb")
    assert sweep["metric"]["name"].startswith("cv/")
    assert sweep["metric"]["name"] in read_run(path)["history"][-1]
    assert "python predict.py checkpoint=" in done.stdout

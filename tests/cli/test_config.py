import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from narsim import CascadeSettings, Compute, JudgeSettings
from narsim.cli import predict, train
from narsim.cli.arguments import Arguments
from narsim.cli.config import configure
from narsim.cli.main import COMMANDS


@pytest.mark.parametrize(
    "text",
    ["my file.csv", "a=b,c (1).jsonl", "[draft]", "{x}", "~/é.tsv", "${oc.env:HOME}", "2024", "it's", "\\"],
)
def test_text_stays_text(text):
    assert configure("predict", predict.Settings, [f"input={text}"]).input == text


def test_hydras_forms_work():
    arguments = ["output='a b'", "data.train=[sample,é.csv]", "~features.length", "+features.x={kind:story}"]
    settings = configure("train", train.Settings, [*arguments, "ranker.l2=1e-3", "data.val=null"])
    assert (settings.output, settings.data.train, settings.data.val) == ("a b", ["sample", "é.csv"], None)
    assert (settings.features["length"], settings.features["x"]) == (None, {"kind": "story"})
    assert settings.ranker.l2 == 0.001


def test_the_yaml_defaults_are_those_of_the_python_api():
    settings = configure("predict", predict.Settings, ["input=x"])
    assert (settings.judge, settings.cascade, settings.compute) == (
        JudgeSettings(),
        CascadeSettings(),
        Compute(),
    )


def test_presets_and_their_order():
    epochs = [
        configure("train", train.Settings, arguments).ranker.epochs
        for arguments in (["trainer=quick"], [], ["trainer=thorough"], ["experiment=duluth"])
    ]
    assert epochs == [5, 25, 60, 10]
    assert configure("train", train.Settings, ["ranker.epochs=7", "experiment=duluth"]).ranker.epochs == 7
    for name in ("default", "duluth", "fast"):
        assert configure("predict", predict.Settings, ["input=x", f"experiment={name}"]).checkpoint == name


def test_a_sweep_is_the_product_of_its_values():
    swept = Arguments.parse(["ranker.epochs=5,10", "seed=range(2)", "output=a,b"]).combinations()
    runs = [(name, configure("train", train.Settings, one)) for name, one in swept]
    assert [(s.ranker.epochs, s.seed) for _, s in runs] == [(5, 0), (5, 1), (10, 0), (10, 1)]
    assert (runs[3][0], runs[3][1].output) == ("ranker.epochs=10 seed=1", "a,b")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["train", "ranker.epoch=3"], "Unknown setting ranker.epoch. Did you mean ranker.epochs?"),
        (["train", "epochs=3"], "Did you mean ranker.epochs?"),
        (["train", "experiment=dulth"], "Did you mean duluth?"),
        (["train", "ranker.epochs=many"], "ranker.epochs should be a valid integer."),
        (["train", "ranker.epochs=-1"], "ranker.epochs should be greater than or equal to 0."),
        (["train", "experiment=cicl26"], "nothing to train"),
        (["predict"], "input= is required."),
        (["predict", "file.jsonl"], "name=value"),
        (["predict", "-m", "input=a,b"], "-m sweeps"),
        (["train", "logger=tensorflow"], "Unknown logger tensorflow. The choices are csv, none, tensorboard"),
        (["train", "data.train=example", "trainer.max_epoch=3"], "Did you mean trainer.max_epochs?"),
        (["train", "--config-dir"], "--config-dir needs a value"),
        (["train", "--config-dir", "absent"], "absent: there is no such folder"),
        (["train", "--cfg", "hydra"], "--cfg takes only job"),
        (["perdict"], "Did you mean predict?"),
    ],
)
def test_mistakes_get_one_plain_line(narsim, arguments, message):
    error = narsim(*arguments, fails=True).err
    assert message in error
    assert "\n" not in error


def test_a_key_typed_by_mistake_is_not_repeated(narsim):
    for argument in ("judge.api_key=sk-secret", "sk-secret", "judge.api_key_env=sk-secret"):
        assert "secret" not in narsim("predict", "input=x", argument, fails=True).err


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(narsim, command):
    text = narsim(command, "--help").out
    assert text.startswith(f"usage: narsim {command}")
    assert "defaults:" not in text


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "narsim", "train", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "epochs: 25" in done.stdout
    assert not any(name in done.stderr for name in ("numpy", "torch", "hydra"))


@pytest.mark.parametrize(
    ("text", "items"),
    [
        ('["a, b.csv",dev]', ["a, b.csv", "dev"]),
        ("[ 'a, b.csv' , é (1).csv,it's.csv ]", ["a, b.csv", "é (1).csv", "it's.csv"]),
        (r"[007,1e3,${x},C:\new\,a=b]", ["007", "1e3", "${x}", "C:\\new\\", "a=b"]),
        ("[]", []),
    ],
)
def test_the_items_of_a_list_stay_text(text, items):
    assert configure("train", train.Settings, [f"data.train={text}"]).data.train == items


def test_the_trainers_own_settings_get_their_types():
    arguments = [
        "trainer.folds=4",
        "trainer.max_steps=9",
        "+trainer.precision=64-true",
        "trainer.benchmark=false",
    ]
    trainer = configure("train", train.Settings, arguments).trainer
    assert (trainer.folds, trainer.lightning) == (
        4,
        {"max_steps": 9, "precision": "64-true", "benchmark": False},
    )


def experiment(text, name="mine"):
    (path := Path(f"my configs, é/experiment/{name}.yaml")).parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return ["--config-dir", path.parent.parent, f"experiment={name}"]


def test_an_experiment_of_ones_own_is_composed_and_printed(narsim):
    mine = experiment(
        "# @package _global_\ndefaults: [fast-1.0, _self_]\nranker: {epochs: 7}\nfeatures: {length: null}\n"
    )
    url = "judge.base_url=http://me:secret@127.0.0.1:9/v1?key=secret"
    out = narsim("train", *mine, "ranker.l2=2", "output=${x}: [y]", url, "--cfg", "job").out
    config = yaml.safe_load(out)
    assert (config["ranker"]["epochs"], config["ranker"]["l2"], config["output"]) == (7, 2, "${x}: [y]")
    assert [name for name, entry in config["features"].items() if entry] == ["story", "alignment"]
    assert "secret" not in out and not Path("outputs").exists()
    assert yaml.safe_load(narsim("predict", *mine, "--cfg=job").out)["checkpoint"] == "fast-1.0"


@pytest.mark.parametrize(
    ("text", "name", "message"),
    [
        ("ranker: {epochs: 7}", "mine", "must begin with the line: # @package _global_"),
        ("# @package _global_\nrankr: {epochs: 7}", "mine", "Did you mean ranker?"),
        ("# @package _global_\nranker: {epoch: 7}", "mine", "Did you mean ranker.epochs?"),
        ("# @package _global_\njudge: {modle: x}", "mine", "Did you mean judge.mode"),
        ("# @package _global_\nranker: [", "mine", 'mine.yaml", line 2'),
        ("# @package _global_\nseed: 1", "fast", "narsim has its own experiment=fast"),
    ],
)
def test_a_faulty_experiment_is_named(narsim, text, name, message):
    assert message in narsim("train", *experiment(text, name), "--cfg", "job", fails=True).err

"""The ranker and its data under a Trainer of the user's own."""

import csv
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from lightning import Trainer
from lightning.pytorch.callbacks import EarlyStopping, ModelCheckpoint
from lightning.pytorch.loggers import CSVLogger
from torch.utils.data import DataLoader

from narsim import Compute, FusionRanker, NarSim, NarSimError, TripleDataModule, train
from narsim.metrics import summarise_verdicts
from tests.support import MINILM, ROOT, column, manifest, scored_rows, weights, write_rows

pytestmark = pytest.mark.filterwarnings("ignore::lightning.fabric.utilities.warnings.PossibleUserWarning")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def fitted(data, ranker=None, epochs=3, ckpt_path=None, **arguments):
    ranker = ranker or FusionRanker(features=data.features)
    trainer = Trainer(**{"max_epochs": epochs, "logger": False, "enable_progress_bar": False} | arguments)
    trainer.fit(ranker, datamodule=data, ckpt_path=ckpt_path)
    return ranker, trainer


def test_the_module_the_export_and_the_reloaded_module_agree(example):
    data = TripleDataModule(
        example[:30], example[30:], encoder={"name": MINILM}, ranker={"nonnegative": False}
    )
    ranker, trainer = fitted(data)
    ranker.export("mine")
    FusionRanker.load_from_checkpoint(trainer.checkpoint_callback.best_model_path).export("again")
    assert manifest("again") == manifest("mine")

    verdicts = NarSim.load("again").predict(example)
    expected = torch.cat([ranker(margins)[:, 0] for ((margins, _, _),) in data.val_dataloader()])
    assert [verdict.score for verdict in verdicts] == pytest.approx(expected.tolist(), abs=1e-5)
    assert np.std(expected.tolist()) > 0.01
    by_prediction = summarise_verdicts(verdicts[30:], [triple.label for triple in example[30:]])
    assert trainer.callback_metrics["val/log_loss"].item() == pytest.approx(
        by_prediction["log_loss"], abs=1e-5
    )


def test_a_ckpt_carries_its_adapter(example):
    adapter = shutil.copy(next((ROOT / "tests/fixtures/checkpoint-v1").glob("adapter*")), "a.safetensors")
    encoder, compute = {"name": MINILM, "adapter": adapter}, Compute(backend="torch", precision="fp32")
    data = TripleDataModule(example[:4], experiment="fast-1.0", encoder=encoder, compute=compute)
    _, trainer = fitted(data, epochs=1)
    content = Path(adapter).read_bytes()
    Path(adapter).unlink()
    FusionRanker.load_from_checkpoint(trainer.checkpoint_callback.best_model_path).export("out")
    assert next(Path("out").glob("adapter*")).read_bytes() == content


def test_any_trainer_gives_the_weights_of_train(weak):
    fitted(weak(), epochs=4)[0].export("own")
    model = train(weak(ranker={"epochs": 4}), output="usual")
    assert (
        weights("own")
        == weights("usual")
        == {name: one.weight for name, one in model.checkpoint.ranker.items()}
    )
    assert manifest("own")["metrics"] == manifest("usual")["metrics"]


def test_callbacks_and_loggers_see_the_curves(weak):
    data, best = weak(val=scored_rows(50, seed=2)), ModelCheckpoint("best", monitor="val/log_loss")
    stop = EarlyStopping("cv/log_loss", min_delta=1, patience=2)
    _, trainer = fitted(data, epochs=25, callbacks=[best, stop], logger=CSVLogger("logs"))
    assert isinstance(data.train_dataloader(), DataLoader)
    assert trainer.current_epoch == 3
    with next(Path("logs").rglob("metrics.csv")).open() as file:
        rows = [row for row in csv.DictReader(file) if row["val/log_loss"]]
    assert {"cv/auc", "val/accuracy", "weight/cosine", "train/loss"} <= rows[0].keys()
    reloaded = FusionRanker.load_from_checkpoint(best.best_model_path)
    lowest = min(float(row["val/log_loss"]) for row in rows)
    assert reloaded.metrics["val"]["log_loss"] == pytest.approx(lowest)
    assert trainer.validate(reloaded, data, verbose=False)[1]["val/log_loss"] == pytest.approx(lowest)


def test_arguments_win_over_the_experiment_and_are_saved(weak):
    data = weak(ranker={"l2": 9, "prune": 0.5})
    ranker, trainer = fitted(data, FusionRanker({"cosine": data.features["cosine"]}, l2=1e6))
    reloaded = FusionRanker.load_from_checkpoint(trainer.checkpoint_callback.best_model_path)
    assert (reloaded.hparams.l2, reloaded.hparams.prune) == (1e6, 0.5)
    assert {name: term.weight for name, term in ranker.checkpoint().ranker.items()} == pytest.approx(
        {"cosine": 1}, abs=0.02
    )


def test_metrics_are_of_the_last_weights_however_seldom_it_validates(weak):
    seldom, often = (fitted(weak(), check_val_every_n_epoch=every)[0] for every in (2, 1))
    assert seldom.checkpoint().metrics == often.checkpoint().metrics


def test_a_format_2_ckpt_opens_whole():
    FusionRanker.load_from_checkpoint(ROOT / "tests/fixtures/last-v2.ckpt").export("out")
    expected = ROOT / "tests/fixtures/checkpoint-v2"
    assert weights("out") == weights(expected)
    polling = {"mode": "logprobs", "prompt": "cicl26"}  # from the record of its training's settings
    assert manifest("out")["fusion"] == manifest(expected)["fusion"] | {"polling": polling}
    assert NarSim.load("out").predict(scored_rows(3)) == NarSim.load(expected).predict(scored_rows(3))


def test_misuse_is_explained(weak):
    data = weak()
    with pytest.raises(NarSimError, match="has not been fitted"):
        FusionRanker(data.features).export("out")
    with pytest.raises(NarSimError, match="not set up with this feature other"):
        fitted(data, FusionRanker({"other": column("cosine")}))
    with pytest.raises(NarSimError, match="learning_rate should be greater than 0"):
        fitted(data, FusionRanker(learning_rate=-1))
    with pytest.raises(NarSimError, match="datamodule="):
        Trainer(logger=False).fit(FusionRanker(), data.train_dataloader())
    with pytest.raises(NarSimError, match="trained on other data"):
        fitted(weak(scored_rows(50)), fitted(data)[0])
    with pytest.raises(NarSimError, match=r"If narsim 1\.0 wrote it, resume from it"):
        FusionRanker.load_from_checkpoint(ROOT / "tests/fixtures/release-1.0/run/last.ckpt")
    with pytest.raises(NarSimError, match="Did you mean ranker"):
        TripleDataModule("example", rankr={})


def test_training_takes_data_frames(tmp_path):
    rows, features = (
        scored_rows(40),
        dict.fromkeys(["story", "alignment", "length"]) | {"x": column("cosine")},
    )
    first, second, file = pd.DataFrame(rows[:10]), pd.DataFrame(rows[10:30]), tmp_path / "rest.jsonl"
    settings = {"experiment": "fast-1.0", "features": features, "ranker": {"epochs": 2}, "logger": "none"}
    train([first, second, write_rows(file, rows[30:])], tmp_path / "frames", val=first, **settings)
    train(rows, tmp_path / "list", **settings)
    assert weights(tmp_path / "frames") == weights(tmp_path / "list") != {"x": 0}

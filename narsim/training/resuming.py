"""What narsim adds to Lightning's `.ckpt`, and whether a run may go on from one.

Format 2 holds the files of a checkpoint folder, so it needs nothing beside it. Format 1 holds one matrix of
weights and its optimiser; the folder that it lies in says what they were trained on.
"""

from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

import torch
from lightning import Trainer

from narsim.encoders.settings import ModelSpec
from narsim.errors import NarSimError
from narsim.features.registry import with_models
from narsim.model.checkpoint import Checkpoint
from narsim.model.storage import MANIFEST, from_files, load_checkpoint, to_files
from narsim.progress import log
from narsim.training.design import Folds

FORMAT = 2
Columns = dict[str, list[int]]  # where each ranker's margins are in a batch
_FIXED = ("learning_rate", "scaling")  # the optimiser and the scales come from the file


def pack(checkpoint: Checkpoint, columns: Columns) -> dict[str, Any]:
    """Only tensors and plain data, so that it loads with `weights_only=True`."""
    files = to_files(checkpoint).items()
    tensors = {name: torch.frombuffer(bytearray(content), dtype=torch.uint8) for name, content in files}
    return {"format": FORMAT, "files": tensors, "columns": columns}


def unpack(saved: Mapping[str, Any], where: str) -> tuple[Checkpoint, Columns]:
    if "narsim" not in saved:
        raise NarSimError(
            "This .ckpt holds no features. If narsim 1.0 wrote it, resume from it, or use its folder as the "
            "checkpoint."
        )
    packed = saved["narsim"]
    if packed["format"] > FORMAT:
        raise NarSimError(f"The checkpoint {where} has format {packed['format']}. Upgrade narsim.")
    files = {name: tensor.cpu().numpy().tobytes() for name, tensor in packed["files"].items()}
    return from_files(files, where), packed["columns"]


def earlier_run(saved: Mapping[str, Any], path: str | Path) -> Checkpoint | None:
    """The run that wrote a `.ckpt`, if that can be told."""
    if "narsim" in saved:
        return unpack(saved, str(path))[0]
    if list(saved["state_dict"]) != ["weights"]:
        raise NarSimError(f"Cannot resume from {path}: narsim's ranker did not write it.")
    if (folder := Path(path).absolute().parent).joinpath(MANIFEST).is_file():
        return load_checkpoint(folder)
    log.warning("%s has no %s beside it, so its data and features cannot be checked.", path, MANIFEST)
    return None


def settings_to_keep(earlier: Checkpoint, now: Checkpoint, refusal: str) -> tuple[Folds, dict[str, Any]]:
    """The earlier run's folds and fixed hyperparameters. Other data or features are refused."""
    if difference := _difference(earlier, now):
        raise NarSimError(f"{refusal}: it was trained {difference}. Train afresh.")
    old, new = earlier.training["settings"], now.training["settings"]
    trainer = {"fold_seed": old["seed"]} | old["trainer"]  # one seed served both in format 1
    folds = {field.name: trainer[field.name] for field in fields(Folds)}
    kept = {key: old["ranker"][key] for key in _FIXED}
    for section, values in {"ranker": kept, "trainer": folds}.items():
        for key, value in values.items():
            if key in old[section] and new[section][key] != value:
                log.warning("%s.%s cannot change in a resumed run, so it stays %s.", section, key, value)
    return Folds(**folds), kept


def warn_if_finished(saved: Mapping[str, Any], trainer: Trainer, path: str | Path) -> None:
    if trainer.state.fn == "fit" and saved["epoch"] == trainer.max_epochs:
        log.warning("%s already has %d epochs. Raise ranker.epochs to train on.", path, saved["epoch"])


def migrate(saved: dict[str, Any], fresh: Mapping[str, torch.Tensor], path: str | Path) -> None:
    """Bring format 1 to the present one, given the state of the module that is to take it."""
    if "narsim" in saved:
        return
    weights = saved["state_dict"]["weights"]
    if weights.shape != fresh["rankers.plain.weights"].shape:
        raise NarSimError(f"Cannot resume from {path}: it has another number of features or folds.")
    if "rankers.fused.weights" in fresh:
        log.warning("%s holds no vote weights, so training starts again from the first epoch.", path)
        saved.update(state_dict=dict(fresh), optimizer_states=[], lr_schedulers=[], loops=None)
    else:
        saved["state_dict"] = {**fresh, "rankers.plain.weights": weights}


def _difference(earlier: Checkpoint, now: Checkpoint) -> str | None:
    def identity(run: Checkpoint, name: str) -> object:
        return with_models(run.features[name], ModelSpec.identity), run.training.get("inputs", inputs)[name]

    def judge(run: Checkpoint) -> object:
        return run.fusion and (run.fusion.judge, run.fusion.mode, run.fusion.polling)

    inputs = now.training["inputs"]
    if earlier.training["digest"] != now.training["digest"]:
        return (
            f"on other data ({earlier.training['triples']} triples of {', '.join(earlier.training['data'])})"
        )
    if list(earlier.features) != list(now.features):
        return f"with other features ({', '.join(earlier.features)})"
    if others := [name for name in now.features if identity(earlier, name) != identity(now, name)]:
        return f"with other settings, models or scores for the feature {others[0]}"
    if "inputs" in earlier.training and judge(earlier) != judge(now):
        return "with another judge" if earlier.fusion else "without a judge"
    return None

"""Find a checkpoint by folder, by shipped name, or as `latest`."""

import os
from collections.abc import Sequence
from pathlib import Path

from narsim.errors import NarSimError
from narsim.files.atomic import atomic_file
from narsim.model.checkpoint import Checkpoint
from narsim.model.ensemble import average
from narsim.model.storage import MANIFEST, load_checkpoint
from narsim.paths import expand, shipped, user_cache
from narsim.progress import log


def open_checkpoint(name: str | Path | Sequence[str | Path] | None) -> Checkpoint:
    """`none` is the empty checkpoint, for a judge that works alone. Several names are an ensemble."""
    if not isinstance(name, str | os.PathLike | None):
        members = [open_checkpoint(one) for one in name]
        if not members or not all(member.features for member in members):
            raise NarSimError(
                "An ensemble lists one or more trained checkpoints, as in checkpoint=[one,two]."
            )
        return average(members) if len(members) > 1 else members[0]
    if name == "none":
        return Checkpoint()
    checkpoint = load_checkpoint(find_checkpoint(name))
    if checkpoint.training.get("example"):
        log.warning("This checkpoint was trained on the bundled, model-written example. It is only a demo.")
    return checkpoint


def find_checkpoint(name: str | Path | None) -> Path:
    """A shipped name always means the shipped checkpoint; `./default` is a folder."""
    name = name or "default"
    names = sorted(path.parent.name for path in shipped("checkpoints").glob(f"*/{MANIFEST}"))
    if name in names:
        return shipped("checkpoints") / name
    if name == "latest":
        if not _latest().is_file():
            raise NarSimError("checkpoint=latest: nothing has been trained yet. Run `narsim train`.")
        name = os.fsdecode(_latest().read_bytes())
    folder = expand(name).absolute()
    if not folder.is_dir():
        raise NarSimError(f"No checkpoint at {name}. Name a folder, latest, or one of {', '.join(names)}.")
    return folder


def refuse_shipped(output: Path) -> None:
    if output.resolve().is_relative_to(shipped("checkpoints").resolve()):
        raise NarSimError(f"{output} is among the shipped checkpoints. Name another output.")


def remember_latest(folder: Path) -> None:
    with atomic_file(_latest()) as file:
        file.write(os.fsencode(folder.resolve()))


def _latest() -> Path:
    return user_cache() / "latest"

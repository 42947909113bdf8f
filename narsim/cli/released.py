"""A run that release 1.0 began goes on under the presets as that release had them."""

from contextlib import suppress
from dataclasses import replace

from narsim.cli.arguments import Arguments, text_value
from narsim.paths import expand

_CHANGED = {"experiment": ("default", "fast"), "features": ("default", "fast"), "encoder.adapter": ("auto",)}


def for_resuming(arguments: Arguments) -> Arguments:
    resume = text_value(dict(arguments.overrides).get("resume", "null"))
    if not (resume and _is_of_release_1_0(resume)):
        return arguments
    given = [("experiment", "default"), *arguments.overrides]
    renamed = [(key, value + "-1.0" * (value in _CHANGED.get(key, ()))) for key, value in given]
    return replace(arguments, overrides=renamed)


def _is_of_release_1_0(path: str) -> bool:
    """Whether that release wrote it, or a run that went on from such a file."""
    import torch

    from narsim.training.resuming import unpack

    with suppress(Exception):  # training says what is wrong with a file that cannot be read
        saved = torch.load(expand(path), map_location="cpu", weights_only=True)
        if "narsim" not in saved:
            return True
        return unpack(saved, path)[0].training["settings"]["encoder"]["adapter"] == "auto-1.0"
    return False

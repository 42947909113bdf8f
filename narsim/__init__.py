"""Narrative similarity: which of two stories is closer to a third, how sure, and why."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from narsim.data.triple import Triple
    from narsim.encoders.runtime import Runtime
    from narsim.encoders.settings import Compute
    from narsim.errors import NarSimError
    from narsim.judge.settings import CascadeSettings, JudgeSettings
    from narsim.model.decision import Verdict
    from narsim.predictor import NarSim

__version__ = "1.0.0"
__all__ = [
    "CascadeSettings",
    "Compute",
    "JudgeSettings",
    "NarSim",
    "NarSimError",
    "Runtime",
    "Triple",
    "Verdict",
]

_HOMES = {
    "CascadeSettings": "judge.settings",
    "Compute": "encoders.settings",
    "JudgeSettings": "judge.settings",
    "NarSim": "predictor",
    "NarSimError": "errors",
    "Runtime": "encoders.runtime",
    "Triple": "data.triple",
    "Verdict": "model.decision",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `narsim --help` is quick."""
    if name not in _HOMES:
        raise AttributeError(f"module 'narsim' has no attribute {name!r}")
    return getattr(import_module(f"narsim.{_HOMES[name]}"), name)

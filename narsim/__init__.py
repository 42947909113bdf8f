"""Narrative similarity: which of two stories is closer to a third, how sure, and why."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from narsim.cards.card import Card
    from narsim.cards.supply import CardSettings
    from narsim.data.triple import Triple
    from narsim.encoders.runtime import Runtime
    from narsim.encoders.settings import Compute
    from narsim.errors import NarSimError
    from narsim.features.base import Feature
    from narsim.features.vector import VectorFeature
    from narsim.files.flat import to_frame
    from narsim.files.outputs import write_results
    from narsim.judge.settings import CascadeSettings, JudgeSettings
    from narsim.model.decision import Verdict
    from narsim.predictor import NarSim
    from narsim.report.atlas import write_atlas
    from narsim.training.datamodule import TripleDataModule
    from narsim.training.module import FusionRanker
    from narsim.training.train import train

__version__ = "1.0.0"
__all__ = [
    "Card",
    "CardSettings",
    "CascadeSettings",
    "Compute",
    "Feature",
    "FusionRanker",
    "JudgeSettings",
    "NarSim",
    "NarSimError",
    "Runtime",
    "Triple",
    "TripleDataModule",
    "VectorFeature",
    "Verdict",
    "to_frame",
    "train",
    "write_atlas",
    "write_results",
]

_HOMES = {
    "Card": "cards.card",
    "CardSettings": "cards.supply",
    "CascadeSettings": "judge.settings",
    "Compute": "encoders.settings",
    "Feature": "features.base",
    "FusionRanker": "training.module",
    "JudgeSettings": "judge.settings",
    "NarSim": "predictor",
    "NarSimError": "errors",
    "Runtime": "encoders.runtime",
    "Triple": "data.triple",
    "TripleDataModule": "training.datamodule",
    "VectorFeature": "features.vector",
    "Verdict": "model.decision",
    "to_frame": "files.flat",
    "train": "training.train",
    "write_atlas": "report.atlas",
    "write_results": "files.outputs",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `narsim --help` is quick."""
    if name not in _HOMES:
        raise AttributeError(f"module 'narsim' has no attribute {name!r}")
    return getattr(import_module(f"narsim.{_HOMES[name]}"), name)

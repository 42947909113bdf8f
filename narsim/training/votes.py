"""A judge's margins as further columns to train on."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from narsim.data.triple import Triple
from narsim.encoders.encoders import Encoders
from narsim.judge.judge import Judge
from narsim.judge.settings import CascadeSettings, JudgeSettings, margin_names
from narsim.model.checkpoint import VoteWeights
from narsim.model.judging import switch_cascade
from narsim.training.experiment import Experiment
from narsim.validation import warn_unused


def training_judge(
    preset: Experiment, judge: JudgeSettings | None, cascade: CascadeSettings | None, encoders: Encoders
) -> Judge | None:
    """Margins feed learned weights, so every triple gets every vote."""
    cascade = switch_cascade((cascade or CascadeSettings()).with_defaults(**preset.section("cascade")), judge)
    if not cascade.enabled:
        return None
    if cascade.below:
        warn_unused(["cascade.below"], "in training, which has every triple judged")
    judge = (judge or JudgeSettings()).with_defaults(**preset.section("judge"))
    return Judge(
        judge, replace(cascade, early_stop=False), encoders.cache.path.parent, compute=encoders.compute
    )


def vote_columns(judge: Judge | None, triples: Sequence[Triple]) -> dict[str, np.ndarray]:
    """A triple that the judge could not decide has margins of zero."""
    if not judge:
        return {}
    judgements = judge.judge(triples)
    return {
        name: np.array([[one.margins[name] if one else 0.0] for one in judgements])
        for name in margin_names(judge.settings.mode)
    }


def unfitted_vote_weights(judge: Judge | None) -> VoteWeights | None:
    return VoteWeights(judge.settings.model, judge.settings.mode, {}) if judge else None


def judge_record(judge: Judge | None) -> dict[str, Any]:
    """Its settings, with no credential or local path."""
    if not judge:
        return {}
    public = {"base_url": judge.settings.endpoint, "batch_dir": None}
    return {
        "cascade": asdict(judge.cascade),
        "judge": asdict(judge.settings) | public,
    }

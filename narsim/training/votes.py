"""A judge's margins as further columns to train on."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from narsim.cards.supply import CardSettings
from narsim.data.triple import Triple
from narsim.judge.judge import Judge
from narsim.judge.remembered import polling_record
from narsim.judge.settings import CascadeSettings, JudgeSettings, margin_names
from narsim.model.checkpoint import VoteWeights
from narsim.model.llm_work import LLMWork
from narsim.training.experiment import Experiment
from narsim.validation import warn_unused


def training_work(
    preset: Experiment, judge: JudgeSettings | None, cascade: CascadeSettings | None, cards: CardSettings
) -> LLMWork:
    """What the caller does not set is as the preset has it."""
    if judge or preset.section("judge"):
        judge = (judge or JudgeSettings()).with_defaults(**preset.section("judge"))
    cascade = (cascade or CascadeSettings()).with_defaults(**preset.section("cascade"))
    work = LLMWork.of(
        judge, cascade, cards.with_defaults(**preset.section("cards")), preset.design.reads_cards
    )
    if work.cascade.enabled:
        warn_unused(work.cascade.changed(["below"]), "in training, which has every triple judged")
    return work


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
    if not judge:
        return None
    return VoteWeights(
        judge.settings.model, judge.settings.mode, {}, polling_record(judge.settings, judge.cascade)
    )


def judge_record(judge: Judge | None) -> dict[str, Any]:
    """Its settings, with no credential or local path."""
    if not judge:
        return {}
    settings = judge.settings
    public = {"base_url": settings.endpoint, "batch_dir": None, "prompt": Path(settings.prompt).name}
    return {"cascade": asdict(judge.cascade), "judge": asdict(settings) | public}

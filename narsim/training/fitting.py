"""From labelled triples to a checkpoint."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from narsim.data.triple import Triple
from narsim.encoders.encoders import Encoders
from narsim.features.base import Extracted, Feature, pairs_of
from narsim.judge.judge import Judge
from narsim.judge.settings import margin_names
from narsim.metrics import routed_shares, summarise_repeats
from narsim.model.checkpoint import Checkpoint, VoteWeights, row_digest
from narsim.model.ranker import Ranker
from narsim.training.datamodule import MarginData, Table, tabulate
from narsim.training.design import Design
from narsim.training.loop import run_trainer
from narsim.training.module import FusionRanker


@dataclass(frozen=True)
class Fitted:
    checkpoint: Checkpoint
    held_out: np.ndarray  # cross-validated scores without votes: a row a repeat, a column a triple


class TrainingSet:
    """Labelled triples, whose features are computed once for all the designs fitted on them."""

    def __init__(self, triples: Sequence[Triple], encoders: Encoders) -> None:
        self.triples, self.encoders = list(triples), encoders
        self._materials: dict[Feature, Extracted] = {}
        self._tables: dict[Any, Table] = {}

    def table(self, design: Design) -> Table:
        key = (tuple(design.features.items()), design.trainer, design.seed)
        if key not in self._tables:
            for feature in design.features.values():
                if feature not in self._materials:
                    self._materials[feature] = feature.extract(pairs_of(self.triples), self.encoders)
            self.encoders.report_shortened()
            materials = {name: self._materials[feature] for name, feature in design.features.items()}
            self._tables[key] = tabulate(
                self.triples, design.features, materials, design.trainer, design.seed
            )
        return self._tables[key]

    def fit(
        self,
        design: Design,
        judge: Judge | None = None,
        logger: Any = False,
        resume: Path | None = None,
        save_to: Path | None = None,
    ) -> Fitted:
        """With a judge, a second set of weights is fitted with its margins among the features."""
        table = self.table(design)
        votes = self._vote_margins(judge) if judge else None
        ranker, held_out = fit_ranker(table, design, logger, resume=resume, save_to=save_to)
        metrics, fusion = {}, None
        if table.repeats:
            metrics = {"cv": summarise_repeats(held_out, table.labels), "routed": routed_shares(held_out)}
        if judge and votes:
            fused, scores = fit_ranker(table.with_columns(votes), design, logger, tag="fused/")
            fusion = VoteWeights(judge.settings.model, judge.settings.mode, fused)
            if table.repeats:
                metrics["cv_with_votes"] = summarise_repeats(scores, table.labels)
        tiebreak = design.tiebreak
        if design.ranker.scaling == "shared":  # the gap is then between weighted means of raw cosines
            tiebreak = replace(tiebreak, unit=sum(abs(term.slope) for term in ranker.values()) or 1.0)
        rows = frozenset(map(row_digest, self.triples))
        return Fitted(
            Checkpoint(design.features, table.states, ranker, fusion, tiebreak, rows, {}, metrics), held_out
        )

    def _vote_margins(self, judge: Judge) -> Mapping[str, list[float]]:
        judgements = judge.judge(self.triples)
        return {
            name: [judgement.margins[name] if judgement else 0.0 for judgement in judgements]
            for name in margin_names(judge.settings.mode)
        }


def fit_ranker(
    table: Table,
    design: Design,
    logger: Any = False,
    tag: str = "",
    resume: Path | None = None,
    save_to: Path | None = None,
) -> tuple[Ranker, np.ndarray]:
    """The final weights, and the cross-validated scores."""
    module = FusionRanker(table, design.priors, design.ranker, tag)
    data = MarginData(table, design.ranker.batch_size, design.seed)
    run_trainer(module, data, design.ranker.epochs, logger, resume, save_to)
    with torch.no_grad():
        scores = module.eval()(torch.from_numpy(table.margins)).numpy()
    return module.export(), table.held_out(scores)

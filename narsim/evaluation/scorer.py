"""Fit designs on one set of triples, and score them on another."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from narsim.data.labelled import LabelledSet
from narsim.encoders.encoders import Encoders
from narsim.evaluation.systems import System
from narsim.metrics import Summary
from narsim.model.decision import Verdict
from narsim.predictor import NarSim
from narsim.training.design import Design

if TYPE_CHECKING:
    from narsim.training.module import FusionRanker


class DesignScorer:
    """No design is fitted twice. The tie-break is on only where an `epsilon` is given."""

    def __init__(self, training: LabelledSet, scored: LabelledSet, encoders: Encoders) -> None:
        from narsim.training.datamodule import TripleDataModule

        self.scored, self._encoders = scored, encoders
        self._data = TripleDataModule(training)
        self._data.encoders = encoders
        self._fitted: dict[str, FusionRanker] = {}

    def fit(self, design: Design) -> "FusionRanker":
        from narsim.training.train import fit_design

        if repr(design) not in self._fitted:
            self._fitted[repr(design)] = fit_design(self._data.with_design(design))
        return self._fitted[repr(design)]

    def verdicts(self, design: Design, epsilon: float | None = None) -> list[Verdict]:
        checkpoint = self.fit(design).checkpoint().with_tiebreak(epsilon is not None, epsilon)
        return NarSim(checkpoint, self._encoders).predict(self.scored.triples)

    def summary(self, design: Design, epsilon: float | None = None) -> Summary:
        """With `sent`, the share of triples that the cross-encoder decided."""
        verdicts = self.verdicts(design, epsilon)
        sent = sum(verdict.decided_by == "tiebreak" for verdict in verdicts) / len(verdicts)
        return System.of_verdicts("", verdicts).summary(self.scored.labels) | {"sent": sent}

    def by_epsilon(self, design: Design, epsilons: Sequence[float]) -> dict[float, Summary]:
        return {epsilon: self.summary(design, epsilon) for epsilon in epsilons}

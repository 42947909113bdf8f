"""Fit designs on one set of triples, and score them on another."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from narsim.batches import batched
from narsim.cards.supply import CardSupply, stories_in
from narsim.data.labelled import LabelledSet
from narsim.encoders.encoders import Encoders
from narsim.evaluation.systems import System
from narsim.judge.judge import Judge
from narsim.metrics import Summary
from narsim.model.checkpoint import Checkpoint
from narsim.model.decider import Decider
from narsim.model.decision import Verdict
from narsim.model.ranker import Ranker
from narsim.training.design import Design

if TYPE_CHECKING:
    from narsim.training.module import FusionRanker


class DesignScorer:
    """No design is fitted twice. The tie-break is on only where an `epsilon` is given."""

    def __init__(
        self, training: LabelledSet, scored: LabelledSet, encoders: Encoders, cards: CardSupply | None = None
    ) -> None:
        from narsim.training.datamodule import TripleDataModule

        self.scored, self._encoders = scored, encoders
        self._data = TripleDataModule(training)
        self._data.encoders, self._data.cards = encoders, cards
        self._fitted: dict[tuple[str, Judge | None], FusionRanker] = {}
        self._triples = scored.triples
        if cards:
            cards.obtain(stories_in([*training.triples, *scored.triples]))
            self._triples = cards.attach_to_triples(scored.triples) or []

    def fit(self, design: Design, judge: Judge | None = None) -> "FusionRanker":
        from narsim.training.train import fit_design

        if (key := (repr(design), judge)) not in self._fitted:
            self._fitted[key] = fit_design(self._data.with_design(design, judge))
        return self._fitted[key]

    def decide(
        self, checkpoint: Checkpoint, judge: Judge | None = None, fused: Ranker | None = None
    ) -> list[Verdict]:
        decider = Decider(checkpoint, self._encoders, judge, fused)
        batches = batched(self._triples, self._encoders.batch_size)
        return [verdict for batch in batches for verdict in decider.decide(batch)]

    def verdicts(self, design: Design, epsilon: float | None = None) -> list[Verdict]:
        return self.decide(self.fit(design).checkpoint().with_tiebreak(epsilon is not None, epsilon))

    def summary(self, design: Design, epsilon: float | None = None) -> Summary:
        """With `sent`, the share of triples that the cross-encoder decided."""
        verdicts = self.verdicts(design, epsilon)
        sent = sum(verdict.decided_by == "tiebreak" for verdict in verdicts) / len(verdicts)
        return System.of_verdicts("", verdicts).summary(self.scored.labels) | {"sent": sent}

    def by_epsilon(self, design: Design, epsilons: Sequence[float]) -> dict[float, Summary]:
        return {epsilon: self.summary(design, epsilon) for epsilon in epsilons}

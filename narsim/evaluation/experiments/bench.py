"""What the experiments share: the triples to score, and the rankers fitted for them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from narsim.data.triple import Triple
from narsim.evaluation import figures
from narsim.evaluation.exhibits import ACCURACY, Exhibit, accuracy_cells
from narsim.evaluation.scoring import measure
from narsim.evaluation.systems import System, labels_of
from narsim.evaluation.tables import Table
from narsim.model.checkpoint import Checkpoint
from narsim.model.decision import Verdict
from narsim.predictor import NarSim
from narsim.training.design import Design

if TYPE_CHECKING:
    from narsim.training.fitting import TrainingSet


@dataclass(frozen=True)
class Split:
    name: str
    triples: Sequence[Triple]

    def __str__(self) -> str:
        return f"{self.name} ({len(self.triples):,} triples)"

    @property
    def labels(self) -> np.ndarray:
        return labels_of(self.triples)


@dataclass(frozen=True)
class Bench:
    """Fits on the training set and scores on the split. No design is fitted twice."""

    split: Split
    training: "TrainingSet"
    training_name: str
    _fitted: dict[str, Checkpoint] = field(default_factory=dict)

    @property
    def caption(self) -> str:
        return (
            f"This run: fitted on {Split(self.training_name, self.training.triples)}, scored on {self.split}."
        )

    def fit(self, design: Design) -> Checkpoint:
        if repr(design) not in self._fitted:
            self._fitted[repr(design)] = self.training.fit(design).checkpoint
        return self._fitted[repr(design)]

    def verdicts(self, design: Design, epsilon: float | None = None) -> list[Verdict]:
        """The tie-break is on only with an `epsilon`."""
        checkpoint = self.fit(design).with_tiebreak(epsilon is not None, epsilon)
        return NarSim(checkpoint, self.training.encoders).predict(self.split.triples)

    def measure(self, verdicts: Sequence[Verdict]) -> dict[str, Any]:
        return measure(System.of_verdicts("", verdicts), self.split.labels)


def with_epochs(design: Design, epochs: int) -> Design:
    return replace(design, ranker=replace(design.ranker, epochs=epochs))


def epsilon_sweep(
    key: str, title: str, scale: str, bench: Bench, design: Design, epsilons: Sequence[float]
) -> Exhibit:
    rows, points = [], {}
    for epsilon in epsilons:
        verdicts = bench.verdicts(design, epsilon)
        point = points[f"ε = {epsilon:g}"] = bench.measure(verdicts)
        share = sum(verdict.decided_by == "tiebreak" for verdict in verdicts) / len(verdicts)
        rows.append([epsilon, share, *accuracy_cells(point)])
    table = Table([("Epsilon", "setting"), ("Sent to the cross-encoder", "share"), *ACCURACY], rows)
    caption = f"The cross-encoder decides gaps of at most epsilon, {scale}. {bench.caption}"
    return Exhibit(key, title, caption, table, figures.intervals(points))

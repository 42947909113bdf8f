"""Is a candidate design better than another? The paired bootstrap on the same triples."""

from dataclasses import dataclass

import numpy as np

from narsim.encoders.encoders import Encoders
from narsim.errors import NarSimError
from narsim.evaluation.labelled import LabelledSet
from narsim.evaluation.scorer import DesignScorer
from narsim.metrics import Difference, accuracy, auc, log_loss, paired_bootstrap
from narsim.training.design import Design

_MEASURES = {"accuracy": accuracy, "auc": auc, "log_loss": log_loss}


@dataclass(frozen=True)
class Comparison:
    scored: LabelledSet
    differences: dict[str, Difference]  # by measure

    @property
    def helps(self) -> bool:
        """Judged by AUC and log loss, which are steadier than accuracy on a few hundred triples."""
        ranking, loss = self.differences["auc"], self.differences["log_loss"]
        return ranking.candidate > ranking.baseline and loss.candidate < loss.baseline


@dataclass(frozen=True)
class Benchmark:
    cross_validated: Comparison
    validated: Comparison

    @property
    def helps(self) -> bool:
        return self.cross_validated.helps and self.validated.helps


def benchmark(
    baseline: Design,
    candidate: Design,
    training: LabelledSet,
    validation: LabelledSet,
    encoders: Encoders,
    seed: int = 0,
) -> Benchmark:
    """For a fair comparison, the two designs must have the same folds. `seed` is the bootstrap's."""
    scorer, designs = DesignScorer(training, validation, encoders), (baseline, candidate)
    held_out = [scorer.fit(design).held_out for design in designs]
    if not len(held_out[0]):
        raise NarSimError("data.train has too few triples to cross-validate.")
    validated = [np.array([[verdict.score for verdict in scorer.verdicts(design)]]) for design in designs]
    return Benchmark(
        compare_scores(held_out[0], held_out[1], training, seed),
        compare_scores(validated[0], validated[1], validation, seed),
    )


def compare_scores(baseline: np.ndarray, candidate: np.ndarray, scored: LabelledSet, seed: int) -> Comparison:
    differences = {
        name: paired_bootstrap(measure, baseline, candidate, scored.labels, seed)
        for name, measure in _MEASURES.items()
    }
    return Comparison(scored, differences)

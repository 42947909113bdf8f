"""Is a candidate design better than another? The paired bootstrap on the same triples."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from narsim.cards.supply import CardSupply
from narsim.data.labelled import LabelledSet
from narsim.encoders.encoders import Encoders
from narsim.errors import NarSimError
from narsim.evaluation.scorer import DesignScorer
from narsim.metrics import Difference, accuracy, auc, log_loss, paired_bootstrap
from narsim.presets import flatten
from narsim.progress import log
from narsim.training.design import Design
from narsim.validation import warn_unused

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
    changes: dict[str, tuple[Any, Any]]  # each setting that differs, with its two values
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
    cards: CardSupply | None = None,
) -> Benchmark:
    """Both are cross-validated on the candidate's folds."""
    if baseline.folds != candidate.folds:
        log.info("Both designs are cross-validated on the candidate's folds.")
    baseline, seed = baseline.with_folds(candidate.folds), candidate.seed
    changes = differences_between(baseline, candidate)
    if not changes:
        log.warning("The two designs are the same. Change one, or name a baseline with against=.")
    warn_unused([key for key in changes if key.startswith("tiebreak.")], "on the scores that are compared")
    scorer, designs = DesignScorer(training, validation, encoders, cards), (baseline, candidate)
    held_out = [scorer.fit(design).held_out for design in designs]
    if not len(held_out[0]):
        raise NarSimError("data.train has too few triples to cross-validate.")
    validated = [np.array([[verdict.score for verdict in scorer.verdicts(design)]]) for design in designs]
    return Benchmark(
        changes,
        compare_scores(held_out[0], held_out[1], training, seed),
        compare_scores(validated[0], validated[1], validation, seed),
    )


def differences_between(baseline: Design, candidate: Design) -> dict[str, tuple[Any, Any]]:
    before, after = flatten(baseline.record()), flatten(candidate.record())
    pairs = {key: (before.get(key), after.get(key)) for key in before | after}
    differing = [key for key, (one, other) in pairs.items() if one != other]
    whole = [key for key in differing if not all(isinstance(value, dict) for value in pairs[key])]
    return {key: pairs[key] for key in whole if not any(key.startswith(f"{parent}.") for parent in whole)}


def compare_scores(baseline: np.ndarray, candidate: np.ndarray, scored: LabelledSet, seed: int) -> Comparison:
    differences = {
        name: paired_bootstrap(measure, baseline, candidate, scored.labels, seed)
        for name, measure in _MEASURES.items()
    }
    return Comparison(scored, differences)

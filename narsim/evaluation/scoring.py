"""The content of `metrics.json`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from narsim.evaluation.groups import Groups
from narsim.evaluation.significance import paired_tests
from narsim.evaluation.systems import System
from narsim.metrics import auc, summarise, wilson
from narsim.model.ranker import sigmoid

FORMAT = 1
_BINS = 5  # those of the calibration error


def score(systems: Sequence[System], labels: np.ndarray, groups: Groups) -> dict[str, Any]:
    """The first system is the main one, and its figures stand at the top level."""
    main, correct = systems[0], {system.name: system.correct(labels) for system in systems}
    return {
        "format": FORMAT,
        "system": main.name,
        **measure(main, labels),
        "systems": {
            system.name: {"role": system.role, **measure(system, labels), **by_confidence(system, labels)}
            for system in systems
        },
        "breakdowns": {
            breakdown: {
                group: {name: accuracy(right[rows]) for name, right in correct.items()}
                for group, rows in members.items()
            }
            for breakdown, members in groups.items()
        },
        "tests": paired_tests(systems, labels),
    }


def accuracy(correct: np.ndarray) -> dict[str, Any]:
    share = float(np.mean(correct))
    return {"n": len(correct), "accuracy": share, "accuracy_interval": list(wilson(share, len(correct)))}


def measure(system: System, labels: np.ndarray) -> dict[str, Any]:
    """A figure that the system's output cannot give is None."""
    correct, scores = system.correct(labels), system.scores
    if scores is not None and system.calibrated:
        return summarise(scores, labels, correct)
    area = None if scores is None else auc(scores, labels)
    return accuracy(correct) | {"auc": area, "log_loss": None, "calibration_error": None}


def by_confidence(system: System, labels: np.ndarray) -> dict[str, Any]:
    """`calibration` bins the triples by confidence. `coverage` keeps the surest tenth, two tenths, ..."""
    if system.scores is None:
        return {"calibration": [], "coverage": []}
    correct, sureness = system.correct(labels), np.abs(system.scores)
    confidence = sigmoid(sureness)
    bins = np.minimum(((confidence - 0.5) * 2 * _BINS).astype(int), _BINS - 1)
    calibration = [
        {
            "range": [(_BINS + number) / (2 * _BINS), (_BINS + number + 1) / (2 * _BINS)],
            "confidence": float(confidence[bins == number].mean()),
            **accuracy(correct[bins == number]),
        }
        for number in np.unique(bins).tolist()
        if system.calibrated
    ]
    # Triples that are equally sure share their mean, so the file's order does not matter.
    _, level, counts = np.unique(-sureness, return_inverse=True, return_counts=True)
    ranked = np.repeat(np.bincount(level, correct) / counts, counts)
    sizes = sorted({-(-len(ranked) * tenths // 10) for tenths in range(1, 11)})
    coverage = [{"share": size / len(ranked), **accuracy(ranked[:size])} for size in sizes]
    return {"calibration": calibration, "coverage": coverage}

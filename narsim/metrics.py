"""How good a set of scores is. Scores are log-odds that A is closer."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from narsim.model.ranker import sigmoid

_Z = 1.959964
ROUTING_THRESHOLDS = (0.55, 0.6, 0.65, 0.7, 0.8)


def wilson(accuracy: float, count: int) -> tuple[float, float]:
    """The 95% Wilson interval."""
    centre = accuracy + _Z**2 / (2 * count)
    spread = _Z * math.sqrt(accuracy * (1 - accuracy) / count + _Z**2 / (4 * count**2))
    return max(0.0, (centre - spread) / (1 + _Z**2 / count)), min(
        1.0, (centre + spread) / (1 + _Z**2 / count)
    )


def towards_label(scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Scores signed so that positive is right."""
    return np.where(labels, scores, -scores)


def rightness(scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """1 where the score's sign is right, 0 where it is wrong, and a half at a tie."""
    return np.heaviside(towards_label(scores, labels), 0.5)


def auc(scores: np.ndarray, labels: np.ndarray) -> float:
    """The area under the ROC curve, with each triple counted in both orders."""
    right = towards_label(scores, labels)
    wrong = np.sort(-right)
    beaten = np.searchsorted(wrong, right, "left") + np.searchsorted(wrong, right, "right")
    return float(beaten.sum() / (2 * len(right) ** 2))


def log_loss(scores: np.ndarray, labels: np.ndarray) -> float:
    return float(np.logaddexp(0, -towards_label(scores, labels)).mean())


def calibration_error(confidences: np.ndarray, correct: np.ndarray, bins: int = 5) -> float:
    """The mean gap between confidence and accuracy, over bins of confidence .1 wide."""
    which = np.minimum(((confidences - 0.5) * 2 * bins).astype(int), bins - 1)
    return float(np.abs(np.bincount(which, confidences - correct)).sum() / len(which))


def summarise(scores: np.ndarray, labels: np.ndarray, correct: np.ndarray | None = None) -> dict[str, Any]:
    """`correct` is given where something other than the score's sign decides; else a tie counts half."""
    correct = rightness(scores, labels) if correct is None else correct
    accuracy = float(np.mean(correct))
    return {
        "n": len(scores),
        "accuracy": accuracy,
        "accuracy_interval": list(wilson(accuracy, len(scores))),
        "auc": auc(scores, labels),
        "log_loss": log_loss(scores, labels),
        "calibration_error": calibration_error(sigmoid(np.abs(scores)), correct),
    }


def summarise_verdicts(verdicts: Sequence[Any], labels: Sequence[bool | None]) -> dict[str, Any]:
    """For anything with a `text_a_is_closer` and a `probability`."""
    truth = np.array(labels, dtype=bool)
    probabilities = np.clip([verdict.probability for verdict in verdicts], 1e-12, 1 - 1e-12)
    correct = np.array([verdict.text_a_is_closer for verdict in verdicts]) == truth
    return summarise(np.log(probabilities / (1 - probabilities)), truth, correct)


def summarise_repeats(scores: np.ndarray, labels: np.ndarray) -> dict[str, Any]:
    """The mean over repeats of a cross-validation, one a row. Repeats do not narrow the interval."""
    runs = [summarise(row, labels) for row in scores]
    means = {key: np.mean([run[key] for run in runs], axis=0).tolist() for key in runs[0]}
    return means | {"n": len(labels), "accuracy_interval": list(wilson(means["accuracy"], len(labels)))}


def routed_shares(scores: np.ndarray) -> dict[str, float]:
    """The share of triples that each `cascade.below` would send to the judge."""
    return {str(below): float((sigmoid(np.abs(scores)) < below).mean()) for below in ROUTING_THRESHOLDS}


def describe(metrics: dict[str, Any]) -> str:
    low, high = metrics["accuracy_interval"]
    return (
        f"{metrics['accuracy']:.1%} (95% interval {low:.1%} to {high:.1%}, {metrics['n']} triples), "
        f"AUC {metrics['auc']:.3f}"
    )

"""Accuracy, AUC and log loss. Each reduces the last axis, so that many resamples take one call."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

Summary = dict[str, Any]  # at least `n`, `accuracy` and `accuracy_interval`


def log_odds(probabilities: ArrayLike) -> np.ndarray:
    """Finite, even for a probability of 0 or 1."""
    from scipy.special import logit

    return logit(np.clip(probabilities, 1e-12, 1 - 1e-12))


def rightness(scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """1 where the score's sign is right, 0 where it is wrong, and a half at a tie."""
    return np.heaviside(_towards_label(scores, labels), 0.5)


def accuracy(scores: np.ndarray, labels: np.ndarray) -> Any:
    return rightness(scores, labels).mean(axis=-1)


def auc(scores: np.ndarray, labels: np.ndarray) -> Any:
    """The area under the ROC curve, with each triple counted in both orders."""
    from scipy.stats import mannwhitneyu

    right = _towards_label(scores, labels).astype(np.float64)
    return mannwhitneyu(right, -right, axis=-1, method="asymptotic").statistic / right.shape[-1] ** 2


def log_loss(scores: np.ndarray, labels: np.ndarray) -> Any:
    return np.logaddexp(0, -_towards_label(scores, labels)).mean(axis=-1)


def wilson(share: float, count: int) -> list[float]:
    """The 95% Wilson interval. Ties and repeats give a count between two whole ones, and so an interval."""
    from scipy.stats import binomtest

    right = round(share * count, 9)
    wholes = sorted({math.floor(right), math.ceil(right)})
    intervals = [binomtest(whole, count).proportion_ci(method="wilson") for whole in wholes]
    return [float(np.interp(right, wholes, ends)) for ends in zip(*intervals, strict=True)]


def share_of(correct: np.ndarray) -> Summary:
    """The mean of values from 0 to 1, one for each triple, as an accuracy with its interval."""
    share = float(np.mean(correct))
    return {"n": len(correct), "accuracy": share, "accuracy_interval": wilson(share, len(correct))}


def _towards_label(scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Scores signed so that positive is right."""
    return np.where(labels, scores, -scores)

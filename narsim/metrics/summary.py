"""All the measures of one set of scores, as checkpoints and `metrics.json` hold them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from narsim.metrics.confidence import calibration_error
from narsim.metrics.measures import Summary, auc, log_loss, log_odds, rightness, share_of, wilson


def summarise(scores: np.ndarray, labels: np.ndarray, correct: np.ndarray | None = None) -> Summary:
    """`correct` is given where something other than the score's sign decides; else a tie counts half."""
    correct = rightness(scores, labels) if correct is None else correct
    return share_of(correct) | {
        "auc": float(auc(scores, labels)),
        "log_loss": float(log_loss(scores, labels)),
        "calibration_error": calibration_error(scores, correct),
    }


def summarise_verdicts(verdicts: Sequence[Any], labels: Sequence[bool | None]) -> Summary:
    """For anything with a `text_a_is_closer` and a `probability`."""
    truth = np.array(labels, dtype=bool)
    correct = np.array([verdict.text_a_is_closer for verdict in verdicts]) == truth
    return summarise(log_odds([verdict.probability for verdict in verdicts]), truth, correct)


def summarise_repeats(scores: np.ndarray, labels: np.ndarray) -> Summary:
    """The mean over repeats of a cross-validation, one a row. Repeats do not narrow the interval."""
    runs = [summarise(row, labels) for row in scores]
    means = {key: np.mean([run[key] for run in runs], axis=0).tolist() for key in runs[0]}
    return means | {"n": len(labels), "accuracy_interval": wilson(means["accuracy"], len(labels))}


def accuracy_in_words(metrics: Summary) -> str:
    low, high = metrics["accuracy_interval"]
    return (
        f"{metrics['accuracy']:.1%} (95% interval {low:.1%} to {high:.1%}, {metrics['n']} triples), "
        f"AUC {metrics['auc']:.3f}"
    )

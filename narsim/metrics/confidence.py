"""Whether a system is right when it is sure. `correct` has a value from 0 to 1 for each triple."""

import numpy as np

from narsim.metrics.measures import Summary, share_of
from narsim.model.ranker import sigmoid

ROUTING_THRESHOLDS = (0.55, 0.6, 0.65, 0.7, 0.8)


def calibration_bins(scores: np.ndarray, correct: np.ndarray) -> list[Summary]:
    """Accuracy and mean confidence, in each bin of confidence .1 wide that holds a triple."""
    confidence = sigmoid(np.abs(scores))
    tenths = 5 + np.minimum(((confidence - 0.5) * 10).astype(int), 4)
    return [
        {
            "range": [tenth / 10, (tenth + 1) / 10],
            "confidence": float(confidence[tenths == tenth].mean()),
            **share_of(correct[tenths == tenth]),
        }
        for tenth in np.unique(tenths).tolist()
    ]


def calibration_error(scores: np.ndarray, correct: np.ndarray) -> float:
    """The mean gap between confidence and accuracy, over the bins."""
    bins = calibration_bins(scores, correct)
    return sum(one["n"] * abs(one["confidence"] - one["accuracy"]) for one in bins) / len(scores)


def coverage(scores: np.ndarray, correct: np.ndarray) -> list[Summary]:
    """Accuracy on the surest tenth, two tenths, and so on."""
    # Triples that are equally sure share their mean, so the file's order does not matter.
    _, level, counts = np.unique(-np.abs(scores), return_inverse=True, return_counts=True)
    ranked = np.repeat(np.bincount(level, correct) / counts, counts)
    sizes = sorted({-(-len(ranked) * tenths // 10) for tenths in range(1, 11)})
    return [{"share": size / len(ranked), **share_of(ranked[:size])} for size in sizes]


def routed_shares(scores: np.ndarray) -> dict[str, float]:
    """The share of triples that each `cascade.below` would send to the judge."""
    return {str(below): float((sigmoid(np.abs(scores)) < below).mean()) for below in ROUTING_THRESHOLDS}

"""All statistics. A score is the log-odds that A is closer, and a label says whether it is."""

from narsim.metrics.confidence import (
    ROUTING_THRESHOLDS,
    calibration_bins,
    calibration_error,
    coverage,
    routed_shares,
)
from narsim.metrics.measures import Summary, accuracy, auc, log_loss, log_odds, share_of, wilson
from narsim.metrics.significance import Difference, holm, mcnemar, paired_bootstrap
from narsim.metrics.summary import accuracy_in_words, summarise, summarise_repeats, summarise_verdicts

__all__ = [
    "ROUTING_THRESHOLDS",
    "Difference",
    "Summary",
    "accuracy",
    "accuracy_in_words",
    "auc",
    "calibration_bins",
    "calibration_error",
    "coverage",
    "holm",
    "log_loss",
    "log_odds",
    "mcnemar",
    "paired_bootstrap",
    "routed_shares",
    "share_of",
    "summarise",
    "summarise_repeats",
    "summarise_verdicts",
    "wilson",
]

"""Systems side by side on the same triples, as `metrics.json` holds them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from narsim.evaluation.breakdowns import Breakdowns
from narsim.evaluation.systems import System
from narsim.metrics import Summary, calibration_bins, coverage, holm, mcnemar, share_of


def compare_systems(systems: Sequence[System], labels: np.ndarray, breakdowns: Breakdowns) -> dict[str, Any]:
    """The first system is the main one, and its figures stand at the top level."""
    main, correct = systems[0], {system.name: system.correct(labels) for system in systems}
    return {
        "system": main.name,
        **main.summary(labels),
        "systems": {
            system.name: {"role": system.role, **system.summary(labels), **by_confidence(system, labels)}
            for system in systems
        },
        "breakdowns": {
            breakdown: {
                subset: {name: share_of(right[rows]) for name, right in correct.items()}
                for subset, rows in subsets.items()
            }
            for breakdown, subsets in breakdowns.items()
        },
        "tests": paired_tests(systems, labels),
    }


def by_confidence(system: System, labels: np.ndarray) -> dict[str, list[Summary]]:
    scores, correct = system.scores, system.correct(labels)
    return {
        "calibration": [] if scores is None or not system.calibrated else calibration_bins(scores, correct),
        "coverage": [] if scores is None else coverage(scores, correct),
    }


def paired_tests(systems: Sequence[System], labels: np.ndarray) -> list[dict[str, Any]]:
    """Each of the user's systems against every later row. Against chance, this is the binomial test."""
    tests: list[dict[str, Any]] = []
    for position, one in enumerate(systems):
        for other in systems[position + 1 :] if one.role == "system" else ():
            gaps = one.correct(labels) - other.correct(labels)
            wins, losses = int((gaps > 0).sum()), int((gaps < 0).sum())
            pair = {"system": one.name, "against": other.name, "difference": float(gaps.mean())}
            tests.append(pair | {"wins": wins, "losses": losses, "p": mcnemar(wins, losses)})
    corrected = holm([test["p"] for test in tests])
    return [test | {"p_holm": p} for test, p in zip(tests, corrected, strict=True)]

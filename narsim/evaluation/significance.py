"""Whether one system really beats another on the same triples."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import bdtr

from narsim.evaluation.systems import System


def mcnemar(wins: int, losses: int) -> float:
    """The exact two-sided p, from the triples on which just one of two systems is right."""
    return min(1.0, 2 * float(bdtr(min(wins, losses), wins + losses, 0.5)))


def holm(p_values: Sequence[float]) -> list[float]:
    """Corrected for their number, so that .05 bounds the chance of any false finding."""
    order = np.argsort(p_values)
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return np.minimum(corrected, 1).tolist()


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

"""The result, Figures 1 and 2 and the position-bias ablation of Yu and Zhang (2026).

Each takes the judgements of a split's triples, with every vote cast and swapped votes mapped back.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from narsim.evaluation import figures
from narsim.evaluation.exhibits import ACCURACY, Exhibit, accuracy_cells
from narsim.evaluation.experiments.bench import Split
from narsim.evaluation.scoring import accuracy
from narsim.evaluation.tables import Table
from narsim.judge.cascade import lead
from narsim.judge.polls import Judgement

PUBLISHED_ACCURACY = 0.59
PUBLISHED_NAIVE = {"accuracy, A shown first": 0.52, "accuracy, B shown first": 0.5, "inconsistent": 0.46}
_AS_A_CHART = "The paper gives this only as a chart, for gpt-4.1-mini."


def cascade(split: Split, judgements: Sequence[Judgement], model: str) -> list[Exhibit]:
    caption = f"This run: {model} on {split}."
    forward, swapped = _leads(judgements)
    return [
        _accuracy(split.labels, judgements, caption),
        _consistency(np.sign(forward), np.sign(swapped), caption),
        _by_margin(forward, swapped, len(judgements[0].votes["forward"]), caption),
    ]


def position_bias(split: Split, judgements: Sequence[Judgement], model: str) -> list[Exhibit]:
    """From one vote in each order."""
    forward, swapped = (leads > 0 for leads in _leads(judgements))
    events = forward == split.labels, swapped == split.labels, forward != swapped
    points = {name: accuracy(event) for name, event in zip(PUBLISHED_NAIVE, events, strict=True)}
    points["always the first shown"] = accuracy(forward & ~swapped)
    points["always the second shown"] = accuracy(~forward & swapped)
    rows = [[name, *accuracy_cells(point), PUBLISHED_NAIVE.get(name)] for name, point in points.items()]
    columns = [("Measure", "text"), ("Share", "share"), ACCURACY[1], ("Published (dev)", "published")]
    caption = (
        f"One call in each order, with the naive prompt. This run: {model} on {split}. "
        "Published: gpt-3.5-turbo on dev (200 triples)."
    )
    figure = figures.bars({name: p["accuracy"] for name, p in points.items()}, "Share of triples", True)
    return [Exhibit("cicl26_position_bias", "CICL26: position bias", caption, Table(columns, rows), figure)]


def _leads(judgements: Sequence[Judgement]) -> np.ndarray:
    return np.array([[lead(one.votes[order]) for one in judgements] for order in ("forward", "swapped")])


def _accuracy(labels: np.ndarray, judgements: Sequence[Judgement], caption: str) -> Exhibit:
    forward, swapped = _leads(judgements)
    answers: dict[str, Any] = {
        "one call": [one.votes["forward"][0] for one in judgements],
        "forward majority": np.heaviside(forward, 0.5),
        "swapped majority": np.heaviside(swapped, 0.5),
        "cascade": [one.text_a_is_closer for one in judgements],
    }
    points = {name: accuracy(1 - abs(np.array(said, dtype=float) - labels)) for name, said in answers.items()}
    rows = [
        [n, *accuracy_cells(p), PUBLISHED_ACCURACY if n == "cascade" else None] for n, p in points.items()
    ]
    table = Table([("System", "text"), *ACCURACY, ("Published (test)", "published")], rows)
    caption += " Published: gpt-4.1-mini on test (400 triples)."
    return Exhibit("cicl26_accuracy", "CICL26: accuracy", caption, table, figures.intervals(points))


def _consistency(forward: np.ndarray, swapped: np.ndarray, caption: str) -> Exhibit:
    signs = {"A": 1, "B": -1} | ({} if (forward * swapped).all() else {"tie": 0})
    counts = np.array(
        [[sum((forward == f) & (swapped == s)) for s in signs.values()] for f in signs.values()]
    )
    columns = [("Forward majority", "text"), *((f"Swapped: {name}", "count") for name in signs)]
    return Exhibit(
        "cicl26_consistency",
        "CICL26: forward against swapped",
        f"The two majorities differ on {np.mean(forward != swapped):.1%} of triples. {caption} {_AS_A_CHART}",
        Table(columns, [[name, *row] for name, row in zip(signs, counts.tolist(), strict=True)]),
        figures.matrix(counts, list(signs), "Forward majority", "Swapped majority, mapped back"),
    )


def _by_margin(forward: np.ndarray, swapped: np.ndarray, votes: int, caption: str) -> Exhibit:
    differs = np.sign(forward) != np.sign(swapped)
    points = {
        f"{(votes + margin) // 2} to {(votes - margin) // 2}": accuracy(differs[abs(forward) == margin])
        for margin in np.unique(abs(forward))
    }
    columns = [("Forward votes", "text"), ("Triples", "count"), ("Inconsistent", "share"), ACCURACY[1]]
    return Exhibit(
        "cicl26_margin",
        "CICL26: inconsistency by vote margin",
        f"How often swapping the candidates changes the majority. {caption} {_AS_A_CHART}",
        Table(columns, [[name, point["n"], *accuracy_cells(point)] for name, point in points.items()]),
        figures.bars({name: point["accuracy"] for name, point in points.items()}, "Inconsistent", True),
    )

"""The subsets of a labelled file that its extra columns define."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from narsim.data.triple import Triple
from narsim.files.names import printable
from narsim.files.rows import is_blank

Breakdowns = dict[str, dict[str, list[int]]]  # breakdown, then subset, to the positions of its triples
_ASPECTS = {"abstract_theme": "theme", "course_of_actions": "course of action", "outcomes": "outcome"}


def find_breakdowns(triples: Sequence[Triple], seen: Sequence[bool] = ()) -> Breakdowns:
    """`seen` says which triples were in the training data."""
    breakdowns: Breakdowns = defaultdict(lambda: defaultdict(list))
    for position, triple in enumerate(triples):
        for breakdown, subset in _memberships(triple):
            breakdowns[breakdown][subset].append(position)
        if seen and seen[position]:
            breakdowns["training"]["seen"].append(position)
    if any(seen) and not all(seen):
        breakdowns["training"]["unseen"] = [position for position, one in enumerate(seen) if not one]
    else:
        breakdowns.pop("training", None)
    return {breakdown: dict(subsets) for breakdown, subsets in breakdowns.items()}


def _memberships(triple: Triple) -> Iterator[tuple[str, str]]:
    extra = {name.strip().lower(): value for name, value in triple.extra.items()}
    if not is_blank(extra.get("class")):
        yield "class", printable(str(extra["class"]))
    if len(labels := _flags(extra.get("human_labels"))) > 1:
        yield "annotation", "unanimous" if len(set(labels)) == 1 else "split"
    for column, aspect in _ASPECTS.items():
        marks = _flags(extra.get(column))
        if 2 * sum(marks) > len(marks):
            yield "aspect", aspect


def _flags(cell: object) -> list[bool]:
    """One for each annotator, from a JSON list or from that list as a spreadsheet holds it."""
    return [word in ("true", "1") for word in re.findall(r"\b(?:true|false|[01])\b", str(cell).lower())]

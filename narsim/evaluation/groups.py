"""The subsets of a labelled file that its extra columns define."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from narsim.data.triple import Triple
from narsim.evaluation.exhibits import printable
from narsim.files.columns import is_blank

Groups = dict[str, dict[str, list[int]]]  # breakdown, then group, to the positions of its triples
_ASPECTS = {"abstract_theme": "theme", "course_of_actions": "course of action", "outcomes": "outcome"}


def find_groups(triples: Sequence[Triple], seen: Sequence[bool] = ()) -> Groups:
    """`seen` says which triples were in the training data."""
    groups: Groups = defaultdict(lambda: defaultdict(list))
    for position, triple in enumerate(triples):
        for breakdown, group in _memberships(triple):
            groups[breakdown][group].append(position)
        if seen and seen[position]:
            groups["training"]["seen"].append(position)
    if any(seen) and not all(seen):
        groups["training"]["unseen"] = [position for position, one in enumerate(seen) if not one]
    else:
        groups.pop("training", None)
    return {breakdown: dict(members) for breakdown, members in groups.items()}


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

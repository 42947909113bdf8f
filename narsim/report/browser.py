"""The data behind the page's browser of triples."""

from collections.abc import Sequence
from typing import Any

from narsim.data.triple import Triple
from narsim.evaluation.breakdowns import Breakdowns
from narsim.evaluation.systems import System
from narsim.model.decision import Verdict
from narsim.model.explanation import Annotated, Explanation

_IN_WORDS = ("fallback", "votes", "aspect", "aspects", "reason", "grades", "explanation", "cards")


def browser_data(
    rows: Sequence[tuple[Triple, Any]],
    explanations: Sequence[Explanation] | None = None,
    breakdowns: Breakdowns | None = None,
    others: Sequence[System] = (),
) -> dict[str, Any]:
    """A row's answer is a `Verdict` or a `Prediction`. A story that recurs is stored once."""
    stories: dict[tuple[str, ...], tuple[int, dict[str, list[int]]]] = {}
    others = [system for system in others if 0.5 not in system.answers]

    def place(story: Annotated) -> int:
        return stories.setdefault(story.sentences, (len(stories), story.components))[0]

    triples = []
    for position, (triple, verdict) in enumerate(rows):
        why = explanations[position] if explanations else _unexplained(triple)
        details = verdict.details() if isinstance(verdict, Verdict) else {}
        triples.append(
            {
                "id": None if triple.id is None else str(triple.id),
                "stories": [place(story) for story in (why.anchor, why.a, why.b)],
                "links": [
                    [[link.anchor, link.candidate, round(link.cosine, 2)] for link in story.links]
                    for story in (why.a, why.b)
                ],
                "label": triple.label,
                "answer": verdict.text_a_is_closer,
                "probability": verdict.probability,
                "decidedBy": verdict.decided_by,
                "shares": [[name, round(x, 4)] for name, x in details.get("contributions", {}).items()],
                "others": [bool(system.answers[position]) for system in others],
            }
            | {name: value for name, value in details.items() if name in _IN_WORDS}
        )
    return {
        "triples": triples,
        "stories": [[sentences, list(parts.items())] for sentences, (_, parts) in stories.items()],
        "subsets": [
            [f"{breakdown}: {subset}", positions]
            for breakdown, subsets in (breakdowns or {}).items()
            for subset, positions in subsets.items()
        ],
        "others": [system.name for system in others],
    }


def _unexplained(triple: Triple) -> Explanation:
    anchor, a, b = (Annotated((story,), {}, []) for story in triple.stories)
    return Explanation(anchor, a, b)

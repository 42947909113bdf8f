"""The data behind the page's browser of triples."""

from collections.abc import Sequence
from typing import Any

from narsim.data.triple import Triple
from narsim.evaluation.breakdowns import Breakdowns
from narsim.evaluation.systems import System
from narsim.model.checkpoint import Checkpoint
from narsim.model.decision import Verdict
from narsim.model.explanation import Annotated, Explanation, MatchedWords
from narsim.report.legend import Legend, legend_of
from narsim.report.reason import basis_of, in_words

_DETAILS = ("fallback", "votes", "aspect", "aspects", "reason", "grades", "explanation", "cards")
_DECIDERS = {"cascade": "judge", "tiebreak": "tie-break"}


def browser_data(
    rows: Sequence[tuple[Triple, Any]],
    explanations: Sequence[Explanation] | None = None,
    breakdowns: Breakdowns | None = None,
    others: Sequence[System] = (),
    checkpoint: Checkpoint | None = None,
) -> dict[str, Any]:
    """An answer is a `Prediction` or the checkpoint's `Verdict`. A story that recurs is stored once."""
    stories: dict[tuple[str, ...], tuple[int, dict[str, list[int]]]] = {}
    others = [system for system in others if 0.5 not in system.answers]
    legend = legend_of(checkpoint, (name for _, one in rows for name in getattr(one, "contributions", ())))

    def place(story: Annotated) -> int:
        return stories.setdefault(story.sentences, (len(stories), story.components))[0]

    triples = []
    for position, (triple, verdict) in enumerate(rows):
        why = explanations[position] if explanations else _unexplained(triple)
        triples.append(
            {
                "id": None if triple.id is None else str(triple.id),
                "stories": [place(story) for story in (why.anchor, why.a, why.b)],
                "links": [
                    [[link.anchor, link.candidate] for link in story.links] for story in (why.a, why.b)
                ],
                "label": triple.label,
                "answer": verdict.text_a_is_closer,
                "probability": verdict.probability,
                "decidedBy": _DECIDERS.get(verdict.decided_by, verdict.decided_by),
                "others": [bool(system.answers[position]) for system in others],
                "seen": bool(checkpoint and checkpoint.has_seen(triple)),
            }
            | (_grounds(verdict, why, legend) if isinstance(verdict, Verdict) else {})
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
        "meanings": [[name, entry.meaning] for name, entry in legend.items()],
        "onCards": [name for name, entry in legend.items() if entry.reads_cards],
    }


def _grounds(verdict: Verdict, why: Explanation, legend: Legend) -> dict[str, Any]:
    shares = verdict.contributions
    return {
        "basis": basis_of(verdict),
        "because": in_words(verdict, legend),
        "shares": [[name, round(share, 4)] for name, share in shares.items()],
        "words": [[name, _pairs(one, shares[name])] for name, one in why.words.items() if shares.get(name)],
        "leads": [[name, _leads(one, shares[name])] for name, one in why.leads.items() if shares.get(name)],
        "remarks": list(why.remarks.items()),
    } | {name: value for name, value in verdict.details().items() if name in _DETAILS}


def _pairs(words: MatchedWords, contribution: float) -> list[list[Any]]:
    """Scaled to the verdict's own bar, as a feature has another weight beside the judge's margins."""
    scale = contribution / words.total if words.total else 0
    return [[one.side, one.anchor, one.candidate, round(scale * one.share, 4)] for one in words.matches]


def _leads(leads: list[float], contribution: float) -> list[float]:
    scale = contribution / total if (total := sum(leads)) else 0
    return [round(scale * lead, 4) for lead in leads]


def _unexplained(triple: Triple) -> Explanation:
    anchor, a, b = (Annotated((story,), {}, []) for story in triple.stories)
    return Explanation(anchor, a, b)

"""From scores to a verdict: the ranker, then the judge, then the tie-break."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from narsim.cards.card import Card
from narsim.data.triple import Triple
from narsim.judge.polls import Judgement
from narsim.judge.settings import ASPECTS
from narsim.model.ranker import Ranker, rank, sigmoid
from narsim.model.wording import shared_motifs, triple_in_words


@dataclass(frozen=True)
class Verdict:
    text_a_is_closer: bool
    probability: float  # that A is closer; never on the other side of .5 from the verdict
    decided_by: Literal["ranker", "tiebreak", "cascade"]
    contributions: dict[str, float]  # signed, positive for A; they add up to `score`
    votes: dict[str, Any] | None = None
    fallback: bool = False  # the LLM was asked, and gave too few votes or no card
    aspects: dict[str, str] = field(default_factory=dict)  # `A`, `B` or `tie`, by aspect
    aspect: str | None = None  # the one that it was decided on; `probability` is then not calibrated
    reason: str | None = None  # a graded judge's, as are the grades
    grades: dict[str, dict[str, float]] | None = None  # from 0 to 9, for `a` and `b`, by aspect
    explanation: str | None = None  # the shared motifs and the endings, in words
    shared_motifs: dict[str, list[str]] | None = None  # with the anchor, for `a` and `b`
    cards: dict[str, Card] | None = None  # for `anchor`, `a` and `b`

    @property
    def score(self) -> float:
        """The ranker's log-odds that A is closer."""
        return math.fsum(self.contributions.values())

    @property
    def confidence(self) -> float:
        return max(self.probability, 1 - self.probability)

    def details(self) -> dict[str, Any]:
        """The row that `details=` writes, without the fields that do not apply."""
        always = ("text_a_is_closer", "probability", "decided_by", "contributions")
        row = {key: value for key, value in vars(self).items() if value or key in always}
        if self.cards:
            row["cards"] = {name: card.as_row() for name, card in self.cards.items()}
        return row | {"calibrated": False} if self.aspect else row

    as_row = details


def favoured(margin: float) -> str:
    return "tie" if not margin else "A" if margin > 0 else "B"


def by_ranker(triple: Triple, ranker: Ranker, margins: Mapping[str, float]) -> Verdict:
    """An exact tie goes to the candidate that sorts first, so that their order never matters."""
    shares = rank(ranker, margins)
    score = math.fsum(shares.values())
    return Verdict(score > 0 if score else triple.a <= triple.b, float(sigmoid(score)), "ranker", shares)


def by_cascade(
    triple: Triple, verdict: Verdict, judgement: Judgement, fused: Ranker | None, margins: Mapping[str, float]
) -> Verdict:
    """With vote weights the judge's margins join the features; without, its verdict stands."""
    leading = by_ranker(triple, fused, {**margins, **judgement.margins}) if fused else judgement
    by_aspect = {aspect: judgement.margins.get(f"judge_{aspect}") for aspect in ASPECTS}
    told = {
        x: favoured(one) for x, one in by_aspect.items() if one or (one == 0 and x not in verdict.aspects)
    }
    return replace(
        verdict,
        text_a_is_closer=leading.text_a_is_closer,
        probability=leading.probability,
        contributions=leading.contributions if isinstance(leading, Verdict) else verdict.contributions,
        decided_by="cascade",
        votes=judgement.votes,
        aspects=verdict.aspects | told,
        reason=judgement.reason,
        grades=judgement.grades,
    )


def by_tiebreak(verdict: Verdict, margin: float) -> Verdict:
    """The cross-encoder picks the side. It is no surer than the ranker was."""
    if not margin:
        return verdict
    probability = verdict.confidence if margin > 0 else 1 - verdict.confidence
    return replace(verdict, text_a_is_closer=margin > 0, probability=probability, decided_by="tiebreak")


def with_cards(verdict: Verdict, anchor: Card | None, a: Card | None, b: Card | None) -> Verdict:
    if not (anchor and a and b):
        return verdict
    return replace(
        verdict,
        explanation=triple_in_words(anchor, a, b),
        shared_motifs={"a": shared_motifs(anchor, a), "b": shared_motifs(anchor, b)},
        cards={"anchor": anchor, "a": a, "b": b},
    )

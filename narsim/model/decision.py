"""From scores to a verdict: the ranker, then the judge, then the tie-break."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

from narsim.data.triple import Triple
from narsim.judge.polls import Judgement
from narsim.model.ranker import Ranker, rank, sigmoid


@dataclass(frozen=True)
class Verdict:
    text_a_is_closer: bool
    probability: float  # that A is closer; never on the other side of .5 from the verdict
    decided_by: Literal["ranker", "tiebreak", "cascade"]
    contributions: dict[str, float]  # signed, positive for A; they add up to `score`
    votes: dict[str, Any] | None = None
    fallback: bool = False  # the judge was asked, and gave too few votes

    @property
    def score(self) -> float:
        """The ranker's log-odds that A is closer."""
        return math.fsum(self.contributions.values())

    @property
    def confidence(self) -> float:
        return max(self.probability, 1 - self.probability)

    def details(self) -> dict[str, Any]:
        """The row that `details=` writes."""
        return {key: value for key, value in vars(self).items() if value or key not in ("votes", "fallback")}


def by_ranker(triple: Triple, ranker: Ranker, margins: Mapping[str, float]) -> Verdict:
    """An exact tie goes to the candidate that sorts first, so that their order never matters."""
    shares = rank(ranker, margins)
    score = math.fsum(shares.values())
    return Verdict(score > 0 if score else triple.a <= triple.b, float(sigmoid(score)), "ranker", shares)


def by_cascade(
    triple: Triple, verdict: Verdict, judgement: Judgement, fused: Ranker | None, margins: Mapping[str, float]
) -> Verdict:
    """With vote weights the judge's margins join the features; without, its verdict stands."""
    if fused:
        verdict = by_ranker(triple, fused, {**margins, **judgement.margins})
    else:
        verdict = replace(
            verdict, text_a_is_closer=judgement.text_a_is_closer, probability=judgement.probability
        )
    return replace(verdict, decided_by="cascade", votes=judgement.votes)


def by_tiebreak(verdict: Verdict, margin: float) -> Verdict:
    """The cross-encoder picks the side. It is no surer than the ranker was."""
    if not margin:
        return verdict
    probability = verdict.confidence if margin > 0 else 1 - verdict.confidence
    return replace(verdict, text_a_is_closer=margin > 0, probability=probability, decided_by="tiebreak")

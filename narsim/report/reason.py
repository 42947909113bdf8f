"""Why a verdict fell as it did, in words that follow from its own arithmetic."""

from collections import defaultdict
from typing import Literal

from narsim.model.decision import Verdict
from narsim.report.legend import JUDGE, Legend

Basis = Literal["score", "judge", "tiebreak"]
_WORTH_NAMING = 0.25  # of the largest reason for the verdict


def basis_of(verdict: Verdict) -> Basis:
    """What settled it. The judge's margins may be part of the score."""
    if verdict.decided_by == "tiebreak":
        return "tiebreak"
    stands_alone = verdict.decided_by == "cascade" and JUDGE.keys().isdisjoint(verdict.contributions)
    return "judge" if stands_alone else "score"


def in_words(verdict: Verdict, legend: Legend) -> str:
    winner, loser = "AB" if verdict.text_a_is_closer else "BA"
    leaning = "A" if verdict.score > 0 else "B"
    match basis_of(verdict):
        case "tiebreak":
            return (
                "The features were too close to call, so a second model broke the tie. "
                f"It read each story together with the anchor, and chose {winner}."
            )
        case "judge" if verdict.score:
            agreement = "agree" if leaning == winner else f"would have chosen {loser}"
            return f"The LLM judge chose {winner}, and its verdict stands. The features {agreement}."
        case "judge":
            return f"The LLM judge chose {winner}."
    if not verdict.score:
        return f"The features give an exact tie, which goes to the text that sorts first, {winner}."
    sign = 1 if verdict.text_a_is_closer else -1
    return _from_shares({name: sign * x for name, x in verdict.contributions.items()}, legend, winner, loser)


def _from_shares(shares: dict[str, float], legend: Legend, winner: str, loser: str) -> str:
    """A positive share is the winner's. Features that say the same thing count together."""
    reasons: dict[str, float] = defaultdict(float)
    for name, share in shares.items():
        reasons[legend[name].advantage] += share
    ranked = sorted(reasons, key=lambda reason: -reasons[reason])
    least = _WORTH_NAMING * reasons[ranked[0]]
    words = f"Mainly because {', and '.join(one for one in ranked[:2] if reasons[one] >= least)}."
    if reasons[ranked[-1]] <= -least:
        words += f" In {loser}'s favour, {ranked[-1]}."
    others = [name for name, share in shares.items() if share and not legend[name].narrative]
    if sum(share for name, share in shares.items() if name not in others) < 0:
        words += f" Without {' and '.join(f'“{name}”' for name in others)}, {loser} would be closer."
    return words

"""What the judge says of one triple."""

import hashlib
from dataclasses import dataclass
from typing import Any

from narsim.data.triple import Triple
from narsim.judge.settings import margin_names


@dataclass(frozen=True)
class Judgement:
    text_a_is_closer: bool
    margins: dict[str, float]  # positive for A; from -1 to 1, except for log-odds
    probability: float  # that A is closer; for votes a smoothed share, not a calibrated one
    votes: dict[str, Any]  # ready for JSON
    reason: str | None = None  # of a graded judge, as are the grades
    grades: dict[str, dict[str, float]] | None = None  # for "a" and "b", by aspect


def make_judgement(mode: str, verdict: bool, margins: list[float], share: float, votes: dict) -> Judgement:
    if share == 0.5 or (share > 0.5) != verdict:  # the rule can overrule the plain count
        share = 0.501 if verdict else 0.499
    return Judgement(verdict, dict(zip(margin_names(mode), margins, strict=True)), share, votes)


def draw_lots(triple: Triple) -> bool:
    """Whether a hash of the texts picks A. It favours neither position."""
    a, b = (hashlib.sha256(ascii((triple.anchor, text)).encode()).digest() for text in (triple.a, triple.b))
    return a <= b

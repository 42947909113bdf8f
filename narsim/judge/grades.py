"""The graded judge's reply: a reason, grades for both candidates, and a probability."""

import math
import re
from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field

from narsim.llm.chat import Answer
from narsim.llm.replies import json_form, one_line

# A bare "A" that opens a sentence may be the article, unless one of these words follows.
_OPENING_A = r"""(?:^|(?<=[.!?:;] )|(?<=["“‘(]))A(?= )"""
_VERBS = r" (?:and|also|alone|better|is|has|does|shares|matches|mirrors|echoes|follows)\b"
UNCLEAR_A = re.compile(rf"{_OPENING_A}(?!{_VERBS})")
LETTER = re.compile(rf"(?!{UNCLEAR_A.pattern})(?<![\w-])[AB]\b|(?<=[Ss]tory[ _])(?:b|a(?! (?!and\b|is\b)))\b")


Grade = Annotated[int, Field(ge=0, le=9)]


class Grades(BaseModel):
    theme: Grade
    course: Grade
    outcome: Grade


class GradedReply(BaseModel):
    reason: Annotated[str, AfterValidator(one_line)]
    a: Grades
    b: Grades
    probability_a: Annotated[int, Field(ge=1, le=99)]


def log_odds(answer: Answer) -> float:
    """That A is closer. As a difference, it changes only its sign when the answer is mirrored."""
    return math.log(answer["probability_a"]) - math.log(100 - answer["probability_a"])


def mirrored(answer: Answer) -> Answer:
    """The same answer about the candidates in the other order."""
    reason, probability = _with_letters_swapped(answer["reason"]), 100 - answer["probability_a"]
    return {"reason": reason, "a": answer["b"], "b": answer["a"], "probability_a": probability}


def _with_letters_swapped(reason: str) -> str:
    """Where the reason says "story A", as it should, an unclear "A" is the article."""
    if UNCLEAR_A.search(reason) and not re.search(r"[Ss]tory A\b", reason):
        return f"With the letters A and B exchanged: {reason}"
    return LETTER.sub(lambda letter: letter[0].translate(str.maketrans("ABab", "BAba")), reason)


_EXAMPLE = {
    "reason": "Story A follows the anchor from betrayal to ruin, while story B shares only its theme.",
    "a": {"theme": 6, "course": 7, "outcome": 8},
    "b": {"theme": 5, "course": 2, "outcome": 1},
    "probability_a": 88,
}
_EXAMPLES = {"story B is clearly closer": mirrored(_EXAMPLE), "story A is clearly closer": _EXAMPLE}
GRADED = json_form("graded", GradedReply, _EXAMPLES, expected_tokens=90, least_tokens=160)

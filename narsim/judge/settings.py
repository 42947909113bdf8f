"""What the user types as `cascade.X=` and `judge.X=`, checked."""

import os
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated

from pydantic import Field

from narsim.errors import NarSimError
from narsim.files.source import UNDECODED, Source
from narsim.llm.checked import CheckedSettings
from narsim.llm.settings import LLMSettings, ModelChoice, PathText
from narsim.paths import expand

ASPECTS = ("theme", "course", "outcome")
PROMPTS = ("cicl26", "naive")
_ASPECT_MARGINS = tuple(f"judge_{aspect}" for aspect in ASPECTS)
_MARGINS = {
    "votes": ("vote_forward", "vote_swapped"),
    "logprobs": ("vote_forward", "vote_swapped"),
    "aspects": _ASPECT_MARGINS,
    "graded": ("judge_log_odds", *_ASPECT_MARGINS),
}
MODES = tuple(_MARGINS)

Temperature = Annotated[float, Field(ge=0, le=2)]


def margin_names(mode: str) -> tuple[str, ...]:
    """The features that a judge in this mode adds to the ranker."""
    _check_mode(mode)
    return _MARGINS[mode]


@dataclass(frozen=True)
class CascadeSettings(CheckedSettings):
    """Which triples the judge sees, and how many votes it casts on each."""

    section = "cascade"

    enabled: bool = False
    below: Annotated[float, Field(ge=0.5, le=1)] | None = None  # judge only under this ranker confidence
    votes: Annotated[int, Field(ge=1)] = 3  # in each order
    temperature: Temperature = 0.3
    extra_votes: Annotated[int, Field(ge=0)] = 3  # forward, when the two orders cancel
    extra_temperature: Temperature = 0.4
    early_stop: bool = True
    fallback: bool = False  # leave a triple without enough votes to the ranker
    orders: Annotated[int, Field(ge=1, le=2)] = 2  # that a graded judge is shown


@dataclass(frozen=True)
class _Question(ModelChoice):
    """Its base class puts these fields fourth and fifth among the judge's positional arguments."""

    mode: str = "votes"
    prompt: PathText = "cicl26"  # one of PROMPTS, or a file of the user's own instructions


@dataclass(frozen=True)
class JudgeSettings(LLMSettings, _Question):
    """Which model judges, how it is asked, and how much it may be asked."""

    prompt_text: str | None = field(default=None, repr=False)  # such instructions, without a file

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_mode(self.mode)
        if self.prompt not in PROMPTS and not os.path.exists(expand(self.prompt)):  # noqa: PTH110 (odd names)
            raise NarSimError(f"judge.prompt must be {', '.join(PROMPTS)} or a file that exists.")
        if self.prompt_text is not None and self.prompt != PROMPTS[0]:
            raise NarSimError("Set judge.prompt or judge.prompt_text, not both.")
        if self.mode in ("aspects", "graded") and self.prompt == "naive":
            raise NarSimError(f"judge.mode={self.mode} has its own prompt. Leave judge.prompt unset.")

    @cached_property
    def instructions(self) -> str | None:
        """The user's own, if any. How their file was saved does not change them."""
        if self.prompt_text is not None:
            where, text = "judge.prompt_text", self.prompt_text
        elif self.prompt in PROMPTS:
            return None
        else:
            where, text = f"judge.prompt={self.prompt}", "".join(Source.open(self.prompt).lines())
        if not text.strip() or "\0" in text or UNDECODED.search(text):
            raise NarSimError(f"{where} is empty, or is not plain text.")
        return "\n".join(text.strip().splitlines())


def _check_mode(mode: str) -> None:
    if mode not in MODES:
        raise NarSimError(f"judge.mode must be one of {', '.join(MODES)}.")

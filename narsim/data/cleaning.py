"""One spelling for a story, however it was typed or saved."""

import re
import unicodedata

import pycld2

from narsim.data.markup import strip_markup
from narsim.errors import NarSimError, brief

STORY_CHARACTERS = 200_000
_PLAIN = str.maketrans(
    dict.fromkeys("\u2018\u2019\u201a\u201b\u02bc", "'")
    | dict.fromkeys("\u201c\u201d\u201e\u201f", '"')
    | dict.fromkeys("\u2010\u2011", "-")
    | {"\u2026": "...", "\ufb00": "ff", "\ufb01": "fi", "\ufb02": "fl", "\ufb03": "ffi", "\ufb04": "ffl"}
)
# Terminal colours, control codes, soft hyphens, zero-width and direction marks, and lone surrogates.
_INVISIBLE = re.compile(
    r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u034f\u061c\u180e\u200b-\u200f\u202a-\u202e"
    r"\u2060-\u2069\ufeff\ud800-\udfff]"
)
_FEWEST_WORDS = 6  # to tell a language or a letter case by
_MOST_ROUNDS = 6  # markup can hide markup, as in HTML that was escaped twice
_MOST_ACCENTS = 100
_SYMBOL_RUN = re.compile(rf"[^\w\s]{{{_MOST_ACCENTS},}}")
_SPREADSHEET_ERRORS = {"#N/A", "#NAME?", "#REF!", "#VALUE!", "#NULL!", "#NUM!", "#DIV/0!", "#ERROR!"}


def clean_story(value: object, what: str = "the story") -> str:
    """The story on one line, with no markup, plain quotes and composed accents. Errors call it `what`."""
    if value is None or (isinstance(value, float) and value != value):  # pandas writes a gap as NaN
        raise NarSimError(f"{what} is missing or null")
    if not isinstance(value, str):
        raise NarSimError(f"{what} is not text but {brief(value)}")
    _check_length(value, what)
    text, _ = tidied(value, what)
    if not text:
        raise NarSimError(f"{what} is empty")
    if text in _SPREADSHEET_ERRORS:
        raise NarSimError(f"{what} is not text but the spreadsheet error {text}")
    _check_length(text, what)
    return text


def tidied(text: str, what: str = "the story") -> tuple[str, list[str]]:
    """The text in one spelling and without markup, and the kinds of markup that it had."""
    removed: list[str] = []
    for _ in range(_MOST_ROUNDS):
        text = _INVISIBLE.sub("", text)
        if not text.isascii():
            _check_accents(text, what)
            text = unicodedata.normalize("NFC", text.translate(_PLAIN))
        text, kinds = strip_markup(text)
        if not kinds:
            break
        removed += kinds
    return " ".join(text.split()), removed


def _check_length(text: str, what: str) -> None:
    if len(text) > STORY_CHARACTERS:
        raise NarSimError(f"{what} has {len(text):,} characters; the limit is {STORY_CHARACTERS:,}")


def _check_accents(text: str, what: str) -> None:
    """Composing a pile of accents takes quadratic time, and no language has one."""
    for run in _SYMBOL_RUN.findall(text):
        if sum(unicodedata.category(character) == "Mn" for character in run) >= _MOST_ACCENTS:
            raise NarSimError(f"{what} is not text: it piles {_MOST_ACCENTS} or more accents on one letter")


def is_one_case(text: str) -> bool:
    return (text.islower() or text.isupper()) and text.count(" ") >= _FEWEST_WORDS


def is_english(text: str) -> bool:
    """False only where the opening is evidently in another language. Names are no evidence."""
    words = " ".join(word for word in text[:1000].split() if word.isprintable() and not word.istitle())
    if words.isascii() and len(words.split()) < _FEWEST_WORDS:
        return True
    reliable, _, languages = pycld2.detect(words, isPlainText=True, bestEffort=True, hintLanguage="en")
    return not reliable or any(code == "en" for _, code, *_ in languages) or languages[0][1] == "un"

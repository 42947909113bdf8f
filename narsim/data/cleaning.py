"""One spelling for a story, however it was typed or saved."""

import re
import unicodedata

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
_MOST_ACCENTS = 100
_SYMBOL_RUN = re.compile(rf"[^\w\s]{{{_MOST_ACCENTS},}}")
_SPREADSHEET_ERRORS = {"#N/A", "#NAME?", "#REF!", "#VALUE!", "#NULL!", "#NUM!", "#DIV/0!", "#ERROR!"}


def clean_story(value: object, what: str = "the story") -> str:
    """The story on one line, with plain quotes and spaces and composed accents. Errors call it `what`."""
    if value is None or (isinstance(value, float) and value != value):  # pandas writes a gap as NaN
        raise NarSimError(f"{what} is missing or null")
    if not isinstance(value, str):
        raise NarSimError(f"{what} is not text but {brief(value)}")
    _check_length(value, what)
    text = _INVISIBLE.sub("", value)
    if not text.isascii():
        _check_accents(text, what)
        text = unicodedata.normalize("NFC", text.translate(_PLAIN))
    text = " ".join(text.split())
    if not text:
        raise NarSimError(f"{what} is empty")
    if text in _SPREADSHEET_ERRORS:
        raise NarSimError(f"{what} is not text but the spreadsheet error {text}")
    _check_length(text, what)
    return text


def _check_length(text: str, what: str) -> None:
    if len(text) > STORY_CHARACTERS:
        raise NarSimError(f"{what} has {len(text):,} characters; the limit is {STORY_CHARACTERS:,}")


def _check_accents(text: str, what: str) -> None:
    """Composing a pile of accents takes quadratic time, and no language has one."""
    for run in _SYMBOL_RUN.findall(text):
        if sum(unicodedata.category(character) == "Mn" for character in run) >= _MOST_ACCENTS:
            raise NarSimError(f"{what} is not text: it piles {_MOST_ACCENTS} or more accents on one letter")


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_ENGLISH = _words(
    "the and of to is that with his her he she it they their him them who which when from but not are "
    "has have had were be by for at after into this while out up you we its will"
)
# Function words of German, Dutch, French, Spanish, Italian, Portuguese, Scandinavian, Polish, Indonesian.
_FOREIGN = _words(
    "der die das und ist ein eine einen einem nicht mit sich sie er auf dem den im zu von seine ihre "
    "het een en zijn niet hij zij naar voor op le la les un une et est dans il elle qui que du des de au "
    "pour sur avec ses sa se el los las una y su sus por con para del al es pero che di della gli nel "
    "si è os um uma não com em na seu sua ao och att det som på är og til ett hon hun jag się nie jest "
    "że w z yang dan itu dengan untuk dari"
)
_WORD = re.compile(r"[^\W\d_]+")


def is_english(text: str) -> bool:
    """False only where the opening is evidently in another script or language."""
    words = _WORD.findall(text[:1000].lower())
    english = sum(word in _ENGLISH for word in words)
    if english * 10 >= len(words):
        return True
    letters = "".join(words)
    if sum("\u0370" <= letter < "\u1e00" or letter >= "\u1f00" for letter in letters) * 2 > len(letters):
        return False
    foreign = [word for word in words if word in _FOREIGN]
    if len(set(foreign)) >= 3 and len(foreign) > 3 * english and len(foreign) * 6 >= len(words):
        return False
    accented = sum(not word.isascii() for word in words)
    return not (len(words) >= 10 and english * 30 < len(words) and accented * 4 >= len(words))

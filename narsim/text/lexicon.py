"""The word lists in `lexicons/`, which `scripts/build_lexicons.py` writes."""

import hashlib
import re
from functools import cache
from pathlib import Path

FOLDER = Path(__file__).parent / "lexicons"
_LONGEST_PHRASE = 3


@cache
def word_list(name: str) -> frozenset[str]:
    """Every form in a list. A line holds the forms of one word or phrase, with commas between."""
    lines = (FOLDER / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return frozenset(form for line in lines if not line.startswith("#") for form in line.split(", "))


def words(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", text.lower())


def hits(name: str, sentence: str) -> int:
    """How many words or phrases of a list start in the sentence."""
    listed, starters, tokens = word_list(name), _first_words(name), words(sentence)
    return sum(
        any(" ".join(tokens[start : start + size]) in listed for size in range(1, _LONGEST_PHRASE + 1))
        for start, token in enumerate(tokens)
        if token in starters
    )


@cache
def _first_words(name: str) -> frozenset[str]:
    return frozenset(form.split()[0] for form in word_list(name))


@cache
def lexicon_digest() -> str:
    """Identifies the lists that a checkpoint was trained with."""
    lists = [sorted(word_list(path.stem)) for path in sorted(FOLDER.glob("*.txt"))]
    return hashlib.sha256(repr(lists).encode()).hexdigest()[:16]

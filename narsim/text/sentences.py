"""Sentences, by the Duluth paper's rule."""

import re

_BOUNDARY = re.compile(r"(?<=[.!?])\s+")


def split_sentences(text: str) -> list[str]:
    """Split at white space that follows a full stop, question mark or exclamation mark."""
    return [sentence for sentence in _BOUNDARY.split(text.strip()) if sentence]

"""From an encoder's tokens back to the words that the user wrote."""

import re
from bisect import bisect_left
from collections.abc import Mapping

from narsim.text.masking import Masked

_WORD = re.compile(r"\w+(?:['’]\w+)*")


def written_words(text: Masked, ends: Mapping[int, int]) -> dict[int, str]:
    """The word that each token is a piece of. `ends` says where it ends in the joined, masked sentences.

    Punctuation has none, nor has a word that masking put in.
    """
    spellings = {word.lower(): word for word in reversed(_WORD.findall(" ".join(text.original)))}
    words = list(_WORD.finditer(" ".join(text.sentences)))
    found = {}
    for token, end in ends.items():
        at = bisect_left(words, end, key=re.Match.end)
        if at < len(words) and words[at].start() < end and words[at][0].lower() in spellings:
            found[token] = spellings[words[at][0].lower()]
    return found

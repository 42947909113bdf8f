"""The motifs and endings that a card may name. Checkpoints rely on their order, so add only at the end."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

MOST_MOTIFS = 7  # on one card
_DECAY = 0.8  # a motif counts this much less than the one before it
ENDINGS = ("happy", "tragic", "bittersweet", "justice", "open")
_LISTED = """
courtship love-triangle forbidden-love adultery marriage-crisis unwanted-match lost-love second-chance-love
obsession sexual-awakening class-divide parent-child siblings family-saga orphan-foundling lost-relative
inheritance friendship mentor coming-of-age old-age illness grief madness addiction suicide guilt-redemption
self-discovery faith disillusionment loneliness outsider newcomer homecoming emigration journey quest
treasure survival disaster shipwreck-stranded rescue kidnapping captivity-escape pursuit murder
investigation serial-killer false-accusation trial heist con-swindle gang-crime blackmail revenge betrayal
secret-past disguise mistaken-identity amnesia espionage conspiracy corruption power-struggle rebellion
oppression war-combat war-civilians occupation-resistance military-mission defend-community feud rivalry
competition ambition rise-and-fall artist-career workplace money-trouble poverty sudden-wealth
social-prejudice abuse prostitution sacrifice moral-dilemma haunting curse monster magic alien-contact
mad-science save-the-world other-world time-travel dystopia animal-bond farce satire biography ensemble
transformation reconciliation
"""
MOTIFS = tuple(_LISTED.split())


def spelled(name: str) -> str:
    """A motif or an ending as the lists write it: `Forbidden love` is `forbidden-love`."""
    return "-".join(re.findall(r"[^\W_]+", name.casefold()))


def sort_out(names: Iterable[str]) -> tuple[tuple[str, ...], list[str]]:
    """The first known motifs, each once, and the names that are no motif."""
    distinct = [name for name in dict.fromkeys(map(spelled, names)) if name]
    known = tuple(name for name in distinct if name in MOTIFS)
    return known[:MOST_MOTIFS], [name for name in distinct if name not in MOTIFS]


def motif_weights(motifs: Sequence[str]) -> np.ndarray:
    """How much each of `MOTIFS` counts on a card that lists these."""
    weights = np.zeros(len(MOTIFS))
    weights[[MOTIFS.index(motif) for motif in motifs]] = _DECAY ** np.arange(len(motifs))
    return weights

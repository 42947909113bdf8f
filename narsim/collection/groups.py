"""What the groups of a map are called: by the motifs, or else the words, that set each apart."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from narsim.cards.card import Card

_KEPT = 5  # traits
_SECOND = 0.25  # the share of a group that must have a second trait, for it to join the name


@dataclass(frozen=True)
class Group:
    name: str
    size: int
    traits: dict[str, float]  # the most telling first, each with the share of the group that has it


def traits_of(text: str, card: Card | None, aspect: str | None) -> set[str]:
    """Its motifs, and on a map of outcomes its ending. Without a card, words that are not capitalised."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    if card is None:
        return set(re.findall(r"\b[a-z]{4,}\b", text)) - ENGLISH_STOP_WORDS
    ending = [f"{card.ending} ending"] if card.ending and (aspect == "outcome" or not card.motifs) else []
    return {motif.replace("-", " ") for motif in card.motifs} | {*ending}


def name_groups(labels: np.ndarray, traits: Sequence[set[str]]) -> dict[int, Group]:
    """By label, the largest first. A trait tells much if many of the group have it and few others do."""
    everywhere = Counter(trait for own in traits for trait in own)
    groups: dict[int, Group] = {}
    for label, _ in Counter(labels.tolist()).most_common():
        members = np.flatnonzero(labels == label).tolist()
        counts = Counter(trait for member in members for trait in traits[member])
        shares = {trait: count / len(members) for trait, count in counts.items()}
        telling = {
            one: share * math.log(share * len(traits) / everywhere[one]) for one, share in shares.items()
        }
        best = sorted(shares, key=lambda trait: (-telling[trait], -shares[trait], trait))[:_KEPT]
        shortest = 1 + any(shares[trait] >= _SECOND for trait in best[1:2])
        taken = [set(group.name.lower().split(", ")) for group in groups.values()]
        names = [best[:size] for size in range(shortest, _KEPT + 1) if best and set(best[:size]) not in taken]
        name = ", ".join(names[0] if names else [*best[:shortest], f"group {len(groups) + 1}"])
        groups[label] = Group(name.capitalize(), len(members), {trait: shares[trait] for trait in best})
    return groups

"""Why stories are alike, in words, from their cards."""

from collections.abc import Sequence

from narsim.cards.card import Card, CardedStory, card_of
from narsim.encoders.encoders import Encoders
from narsim.model.blas import one_blas_thread
from narsim.model.checkpoint import Checkpoint

ENDS = {
    "happy": "happily",
    "tragic": "badly",
    "bittersweet": "with both gain and loss",
    "justice": "with a wrongdoer brought to account",
    "open": "before a resolution",
}


@one_blas_thread()
def cards_of(stories: Sequence[str], checkpoint: Checkpoint, encoders: Encoders) -> list[Card | None]:
    """The LLM's cards if the stories carry them, else what a feature can tell of ending and motifs."""
    if not any(isinstance(story, CardedStory) for story in stories):
        for feature in checkpoint.features.values():
            if tags := feature.tags(stories, encoders):
                return list(tags)
    return [card_of(story) for story in stories]


def shared_motifs(one: Card, other: Card) -> list[str]:
    """The most central to both first."""
    shared = set(one.motifs) & set(other.motifs)
    return sorted(shared, key=lambda motif: (one.motifs.index(motif) + other.motifs.index(motif), motif))


def pair_in_words(one: Card, other: Card, names: tuple[str, str]) -> str:
    """As in "They share the motifs revenge and feud. Both end badly."."""
    words = f"They share {_motifs(shared_motifs(one, other))}."
    if one.ending and one.ending == other.ending:
        return f"{words} Both end {ENDS[one.ending]}."
    return words + _endings(dict(zip(names, (one, other), strict=True)))


def triple_in_words(anchor: Card, a: Card, b: Card) -> str:
    with_a, with_b = (_motifs(shared_motifs(anchor, candidate)) for candidate in (a, b))
    words = f"With the anchor, A shares {with_a}, and B shares {with_b}."
    return words + _endings({"the anchor": anchor, "A": a, "B": b})


def _motifs(motifs: Sequence[str]) -> str:
    names = [motif.replace("-", " ") for motif in motifs]
    return f"the motif{'s' * (len(names) > 1)} {_joined(names)}" if names else "no motif"


def _endings(cards: dict[str, Card]) -> str:
    """Stories that end alike share a clause."""
    by_ending: dict[str, list[str]] = {}
    for name, card in cards.items():
        if card.ending:
            by_ending.setdefault(card.ending, []).append(name)
    clauses = [
        f"{_joined(names)} end{'s' * (len(names) == 1)} {ENDS[end]}" for end, names in by_ending.items()
    ]
    text = "; ".join(clauses)
    return f" {text[0].upper()}{text[1:]}." if text else ""


def _joined(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))

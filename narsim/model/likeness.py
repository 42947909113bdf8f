"""How alike two stories are, overall and on each aspect, and why."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from narsim.batches import batched
from narsim.cards.card import Card
from narsim.data.triple import Triple
from narsim.encoders.cross import Pair
from narsim.model.aspects import each_aspect
from narsim.model.explanation import Explanation, explain
from narsim.model.reader import StoryReader
from narsim.model.scale import is_weak, share_in_words
from narsim.model.scoring import Score, score_pairs
from narsim.model.wording import cards_of, pair_in_words, shared_motifs

_NAMES = {"course": "course of action"}
_CLEAR_LEAD = 10  # percentiles between two aspects that are worth a remark


@dataclass(frozen=True)
class Likeness:
    score: float  # the same in either order
    percentile: float | None  # among unrelated pairs, from 0 to 100; None if the checkpoint has no scale
    weak: bool | None  # whether unrelated stories are often as alike
    reason: str
    aspects: dict[str, float]  # the score that `aspect=` gives
    aspect_percentiles: dict[str, float | None]
    motifs: list[str]  # those that both have
    contributions: dict[str, float]  # they add up to `score`

    def as_row(self) -> dict[str, Any]:
        """Ready for JSON."""
        return asdict(self)


def likenesses(pairs: Sequence[Pair], reader: StoryReader) -> list[Likeness]:
    """The stories are as `reader.texts` gives them."""
    checkpoint, encoders = reader.checkpoint, reader.encoders
    narrowed = each_aspect(checkpoint, has_cards=bool(reader.cards))
    found = []
    for batch in batched(pairs, encoders.batch_size):
        scores = score_pairs(batch, checkpoint, encoders, symmetric=True)
        by_aspect = {
            name: score_pairs(batch, one, encoders, symmetric=True) for name, one in narrowed.items()
        }
        cards = cards_of([story for pair in batch for story in pair], checkpoint, encoders)
        for i, (score, pair, (a, b)) in enumerate(zip(scores, batch, batched(cards, 2), strict=True)):
            aspects = {name: column[i] for name, column in by_aspect.items()}
            evidence = (
                pair_in_words(a, b, ("the first", "the second"))
                if a and b
                else _closest_sentences(explain([Triple(*pair, pair[1])], checkpoint, encoders)[0])
            )
            words = (
                ["The texts are the same."]
                if pair[0] == pair[1]
                else [_standing(score, checkpoint.aspect), _contrast(aspects), evidence]
            )
            found.append(_likeness(score, aspects, " ".join(filter(None, words)), a, b))
    return found


def _likeness(
    score: Score, aspects: dict[str, Score], reason: str, a: Card | None, b: Card | None
) -> Likeness:
    return Likeness(
        score.total,
        score.percentile,
        is_weak(score.percentile),
        reason,
        {name: one.total for name, one in aspects.items()},
        {name: one.percentile for name, one in aspects.items()},
        shared_motifs(a, b) if a and b else [],
        score.contributions,
    )


def _standing(score: Score, aspect: str | None) -> str:
    if score.percentile is None:
        return ""
    subject = f"In {_NAMES.get(aspect, aspect)}, they" if aspect else "They"
    verdict = ", which is no close match" if is_weak(score.percentile) else ""
    return f"{subject} are closer than {share_in_words(score.percentile)} of unrelated pairs{verdict}."


def _contrast(aspects: dict[str, Score]) -> str:
    """Only percentiles can be compared between aspects."""
    known = {
        _NAMES.get(name, name): one.percentile for name, one in aspects.items() if one.percentile is not None
    }
    if not known or max(known.values()) - min(known.values()) < _CLEAR_LEAD:
        return ""
    least, *_, most = sorted(known, key=known.__getitem__)
    return f"They are most alike in {most}, and least in {least}."


def _closest_sentences(why: Explanation) -> str:
    for link in why.a.links:
        one, other = why.anchor.sentences[link.anchor], why.a.sentences[link.candidate]
        return f'Their closest sentences are "{one}" and "{other}"'
    return ""

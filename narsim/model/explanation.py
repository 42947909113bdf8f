"""Which sentences stand behind each component, and which sentences of two stories match."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from narsim.data.triple import Triple
from narsim.encoders.encoders import Encoders
from narsim.features.encoder import EncoderFeature
from narsim.features.vector import unit
from narsim.model.aspects import story_reader
from narsim.model.checkpoint import Checkpoint
from narsim.model.ranker import name_of
from narsim.text.masking import mask
from narsim.text.sentences import split_sentences

_MOST_LINKS = 3
_BLOCK = 256  # sentences compared at once, so that memory does not grow with the square of their number


@dataclass(frozen=True)
class Link:
    """A sentence of the anchor and one of the candidate, each the other's best match."""

    anchor: int
    candidate: int
    cosine: float


@dataclass(frozen=True)
class Annotated:
    sentences: tuple[str, ...]
    components: dict[str, list[int]]  # feature name to the positions of its sentences
    links: list[Link]  # to the anchor, best first; the anchor has none


@dataclass(frozen=True)
class Explanation:
    anchor: Annotated
    a: Annotated
    b: Annotated


def explain(triples: Sequence[Triple], checkpoint: Checkpoint, encoders: Encoders) -> list[Explanation]:
    vectors = _sentence_vectors(
        [story for triple in triples for story in triple.stories], checkpoint, encoders
    )

    def annotate(story: str, anchor: str | None = None) -> Annotated:
        sentences = mask(story).original
        evidence = {
            name_of(name): set(feature.evidence(story)) for name, feature in checkpoint.features.items()
        }
        components = {
            name: [i for i, sentence in enumerate(sentences) if not chosen.isdisjoint(_forms(sentence))]
            for name, chosen in evidence.items()
            if chosen
        }
        return Annotated(
            sentences, components, links(vectors[anchor], vectors[story]) if anchor and vectors else []
        )

    return [
        Explanation(annotate(t.anchor), annotate(t.a, t.anchor), annotate(t.b, t.anchor)) for t in triples
    ]


def links(anchor: np.ndarray, candidate: np.ndarray) -> list[Link]:
    best = _best_matches(anchor, candidate)
    chosen = np.unique(best)
    mutual = [
        Link(int(i), int(j), float(anchor[i] @ candidate[j]))
        for i, j in sorted(zip(_best_matches(candidate[chosen], anchor), chosen, strict=True))
        if best[i] == j
    ]
    return sorted(mutual, key=lambda link: -link.cosine)[:_MOST_LINKS]


def _best_matches(rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    blocks = (rows[start : start + _BLOCK] for start in range(0, len(rows), _BLOCK))
    return np.concatenate([(block @ others.T).argmax(axis=1) for block in blocks])


def _forms(sentence: str) -> list[str]:
    """A sentence, and its pieces by the Duluth rule, which also splits after "Mr."."""
    return [sentence, *split_sentences(sentence)[-1:]]


def _sentence_vectors(
    stories: list[str], checkpoint: Checkpoint, encoders: Encoders
) -> dict[str, np.ndarray]:
    """From the story pass of the weightiest encoder, which prediction has usually cached."""
    if not (feature := checkpoint.features.get(story_reader(checkpoint))):
        return {}
    assert isinstance(feature, EncoderFeature)
    encoded = replace(feature, masked=True).encode(stories, encoders)
    return {story: unit(text.sentences) for story, text in zip(stories, encoded, strict=True)}

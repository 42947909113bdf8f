"""The words and sentences behind a triple's features, and which sentences of two stories match."""

import inspect
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from narsim.data.triple import Triple
from narsim.encoders.encoders import Encoders
from narsim.features.base import Feature, WordMatch
from narsim.features.encoder import EncoderFeature
from narsim.features.vector import unit
from narsim.model.aspects import story_reader
from narsim.model.checkpoint import Checkpoint
from narsim.model.ranker import name_of
from narsim.text.masking import mask
from narsim.text.sentences import split_sentences

_MOST_LINKS = 3
_MOST_WORDS = 10  # pairs, for both candidates together
_BLOCK = 256  # sentences compared at once, so that memory does not grow with the square of their number


@dataclass(frozen=True)
class Link:
    """A sentence of the anchor and one of the candidate, each the other's best match. It decides nothing."""

    anchor: int
    candidate: int
    cosine: float


@dataclass(frozen=True)
class Annotated:
    sentences: tuple[str, ...]
    components: dict[str, list[int]]  # feature name to the positions of its sentences
    links: list[Link]  # to the anchor, best first; the anchor has none


@dataclass(frozen=True)
class MatchedWords:
    """Shares are log-odds for A, by the weights that hold without a judge."""

    total: float  # the feature's contribution
    matches: list[WordMatch]  # the largest parts of it, largest first


@dataclass(frozen=True)
class Explanation:
    anchor: Annotated
    a: Annotated
    b: Annotated
    words: dict[str, MatchedWords] = field(default_factory=dict)  # by feature, as are the next two
    leads: dict[str, list[float]] = field(default_factory=dict)  # log-odds for A, by the anchor's sentence
    remarks: dict[str, str] = field(default_factory=dict)


def explain(triples: Sequence[Triple], checkpoint: Checkpoint, encoders: Encoders) -> list[Explanation]:
    vectors = _sentence_vectors(
        [story for triple in triples for story in triple.stories], checkpoint, encoders
    )

    def annotate(story: str, anchor: str | None = None) -> Annotated:
        sentences = mask(story).original
        evidence: dict[str, set[str]] = defaultdict(set)
        for name, feature in checkpoint.features.items():
            evidence[name_of(name)].update(_evidence(feature, story, encoders))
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


def explain_fully(triples: Sequence[Triple], checkpoint: Checkpoint, encoders: Encoders) -> list[Explanation]:
    """With the words, leads and remarks of the features that have a weight. Stories carry their cards."""
    explanations = explain(triples, checkpoint, encoders)
    for key, feature in checkpoint.weighted.items():
        name, slope = name_of(key), checkpoint.ranker[key].slope
        matched = feature.word_matches(triples, checkpoint.states[key], encoders)
        for why, (margin, matches) in zip(explanations, matched or (), strict=False):
            why.words[name] = _added(why.words.get(name, MatchedWords(0, [])), slope, margin, matches)
        leads = feature.sentence_leads(triples, checkpoint.states[key], encoders)
        for why, lead in zip(explanations, leads or (), strict=False):
            why.leads[name] = (slope * lead + why.leads.get(name, 0)).tolist()
        for why, triple in zip(explanations, triples, strict=True):
            if remark := feature.remark(triple):
                why.remarks[name] = remark
    return [
        replace(
            why, words={name: replace(x, matches=x.matches[:_MOST_WORDS]) for name, x in why.words.items()}
        )
        for why in explanations
    ]


def _added(words: MatchedWords, slope: float, margin: float, matches: list[WordMatch]) -> MatchedWords:
    """An ensemble's features of one name count as one."""
    shares = defaultdict(float, {(one.side, one.anchor, one.candidate): one.share for one in words.matches})
    for one in matches:
        shares[one.side, one.anchor, one.candidate] += slope * one.share
    largest = sorted(shares, key=lambda pair: -abs(shares[pair]))
    return MatchedWords(words.total + slope * margin, [WordMatch(*pair, shares[pair]) for pair in largest])


def _evidence(feature: Feature, story: str, encoders: Encoders) -> list[str]:
    takes_encoders = len(inspect.signature(feature.evidence).parameters) > 1
    return feature.evidence(story, encoders) if takes_encoders else feature.evidence(story)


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

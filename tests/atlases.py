"""A small collection with three clear kinds of story, and a checkpoint that reads its cards."""

from itertools import combinations

import numpy as np

from narsim import CardSettings, NarSim
from narsim.cards.card import Card, CardedStory
from narsim.encoders.settings import ModelSpec
from narsim.features.card import CardAlignment, CardVector
from narsim.features.tags import Ending, Motifs
from narsim.model.checkpoint import Checkpoint
from narsim.model.ranker import Term
from tests.support import MINILM

KINDS = {
    "Crime": ("poisons a rich uncle", "greed kills", ("murder", "inheritance")),
    "Love": ("courts a shy neighbour", "love crosses rank", ("courtship", "class-divide")),
    "Sea": ("is wrecked on a reef", "nature tests the will", ("survival", "shipwreck-stranded")),
}
PEOPLE = ["baker", "rat catcher", "pirate", "nurse", "café owner", "judge"]
ENDS = [("happy", "all is well"), ("tragic", "everyone dies")]
ROWS, FILED = [], []
for kind, (deed, theme, motifs) in KINDS.items():
    for n, person in enumerate(PEOPLE):
        ending, outcome = ENDS[n % 2]
        text = f"A {person} {deed}. In the end {outcome}."
        ROWS.append({"title": f"{kind} {n}", "text": text, "year": 1900 + len(ROWS), "shelf": "ab"[n // 4]})
        card = {"theme": f"{theme} {person}", "course": f"A {person} {deed}", "outcome": f"{outcome} {deed}"}
        FILED.append({"text": text, **card, "ending": ending, "motifs": [*motifs, *["farce"] * (n == 0)]})


def card_model(encoders):
    spec = ModelSpec(MINILM)
    features = {part: CardVector(spec, part=part) for part in ("theme", "course", "outcome")}
    features |= {"motifs": Motifs(), "ending": Ending(), "words": CardAlignment(spec)}
    stories = [
        CardedStory.of(row["text"], Card(*[*row.values()][1:5], tuple(row["motifs"]))) for row in FILED
    ]
    pairs, states, unrelated = [*combinations(stories, 2)], {}, {}
    for name, feature in features.items():
        extracted = feature.extract(pairs, encoders)
        states[name] = feature.fit(pairs, extracted)
        unrelated[name] = np.float32(feature.similarities(pairs, extracted, states[name]))
    ranker = {name: Term(1, {"motifs": 3, "ending": 0}.get(name, 1)) for name in features}
    checkpoint = Checkpoint(features, states, ranker, unrelated=unrelated)
    return NarSim(checkpoint, encoders, cards=CardSettings(file=FILED))

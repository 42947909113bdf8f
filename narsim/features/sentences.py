"""The mean of a story's sentence vectors, in which every sentence has an equal say."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from narsim.data.triple import Triple
from narsim.encoders.encoders import Encoders
from narsim.features.base import State
from narsim.features.vector import VectorFeature, centre, unit


@dataclass(frozen=True)
class Sentences(VectorFeature):
    kind = "sentences"
    meaning = "How alike the stories' sentences are on average, each with an equal say."
    advantage = "its sentences are more like the anchor's on average"
    pooled: bool = False  # take the sentences from the story's pass instead of encoding each alone

    def views(self, stories: Sequence[str], encoders: Encoders) -> list[np.ndarray]:
        if self.pooled:
            return [text.sentences for text in self.encode(stories, encoders)]
        texts = [self.text(story).sentences for story in stories]
        found = encoders.read(self.encoder, [(sentence,) for text in texts for sentence in text])
        return [np.stack([found[(sentence,)].vector for sentence in text]) for text in texts]

    def sentence_leads(
        self, triples: Sequence[Triple], state: State, encoders: Encoders
    ) -> list[np.ndarray] | None:
        """Without masking, the sentences follow another rule than those of an explanation."""
        if not self.masked:
            return None
        views, leads = self.extract(self.pairs(triples), encoders), []
        for triple in triples:
            rows = centre(views[triple.anchor], state) if self.centred else unit(views[triple.anchor])
            towards_a = self.vector(views[triple.a], state) - self.vector(views[triple.b], state)
            leads.append(rows @ towards_a / max(float(np.linalg.norm(rows.sum(axis=0))), 1e-9))
        return leads

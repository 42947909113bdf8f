"""Theme, plot, emotion and outcome: the four component cosines of the Duluth paper."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from narsim.encoders.encoders import Encoders
from narsim.features.vector import VectorFeature
from narsim.text import spacy_model
from narsim.text.components import Component, select
from narsim.text.roles import with_roles
from narsim.text.sentences import split_sentences

_MEANINGS = {
    "theme": "How alike the most eventful three sentences in a row are, as a word list picks them.",
    "plot": "How alike the sentences that tell of events are, as a word list picks them.",
    "emotion": "How alike the sentences that tell of feelings are, as a word list picks them.",
    "outcome": "How alike the last two sentences are. A word list may keep just one, not always the last.",
}


@dataclass(frozen=True, kw_only=True)
class NarrativeComponent(VectorFeature):
    kind = "component"
    component: Component
    pooled: bool = True  # False encodes the component's text afresh, as the paper does, the plot with roles

    @property
    def aspect(self) -> str | None:
        return {"theme": "theme", "plot": "course", "outcome": "outcome"}.get(self.component)

    @property
    def meaning(self) -> str:
        return _MEANINGS[self.component]

    @property
    def advantage(self) -> str:
        return f"its {self.component} sentences are more like the anchor's"

    def views(self, stories: Sequence[str], encoders: Encoders) -> list[np.ndarray]:
        return self._pooled(stories, encoders) if self.pooled else self._afresh(stories, encoders)

    def evidence(self, story: str, encoders: Encoders | None = None) -> list[str]:
        return [self.text(story).original[i] for i in self._chosen(story)]

    def _chosen(self, story: str) -> list[int]:
        return select(self.component, self.text(story).sentences)

    def _pooled(self, stories: Sequence[str], encoders: Encoders) -> list[np.ndarray]:
        views = []
        for story, text in zip(stories, self.encode(stories, encoders), strict=True):
            chosen = self._chosen(story)
            views.append((text.lengths[chosen] @ text.sentences[chosen])[None])
        return views

    def _afresh(self, stories: Sequence[str], encoders: Encoders) -> list[np.ndarray]:
        texts = [tuple(self.text(story).sentences[i] for i in self._chosen(story)) for story in stories]
        if self.component == "plot":
            labelled = encoders.rewrite(f"roles {spacy_model.VERSION}", map(" ".join, texts), with_roles)
            texts = [tuple(split_sentences(labelled[" ".join(text)])) for text in texts]
        found = encoders.read(self.encoder, texts)
        return [found[text].vector[None] for text in texts]

"""The predictor that users hold."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self, TypeAlias

import numpy as np

from narsim.batches import batched
from narsim.collection.corpus import open_index
from narsim.collection.index import Index
from narsim.collection.search import SHORTLIST, Hit, Query, search
from narsim.data.named import is_named
from narsim.data.readers import StoryFile
from narsim.data.sources import read_stories, read_triples, stream_triples
from narsim.data.triple import Triple
from narsim.encoders.encoders import Encoders
from narsim.encoders.runtime import Runtime
from narsim.encoders.settings import Compute
from narsim.errors import NarSimError
from narsim.features.base import pairs_of
from narsim.features.cross_encoder import CrossEncoder
from narsim.judge.judge import Estimate, Judge
from narsim.judge.settings import CascadeSettings, JudgeSettings
from narsim.llm.batch.pending import collecting
from narsim.model.catalogue import open_checkpoint
from narsim.model.checkpoint import Checkpoint
from narsim.model.decision import Verdict, by_cascade, by_ranker, by_tiebreak
from narsim.model.embedding import embed
from narsim.model.explanation import Explanation, explain
from narsim.model.judging import switch_cascade, vote_weights
from narsim.model.ranker import Ranker
from narsim.paths import cache_folder, expand

Margins = dict[str, float]
Triples: TypeAlias = Any  # a path, a set's name, a list or a DataFrame
Stories: TypeAlias = Any


class NarSim:
    """Says which of two stories is narratively closer to an anchor.

    A triple is an (anchor, a, b) sequence, a `Triple`, or a mapping with the task's column names.
    A file's path, a split's name or a DataFrame can stand for its triples or stories.
    """

    def __init__(
        self,
        checkpoint: Checkpoint,
        encoders: Encoders,
        cascade: CascadeSettings | None = None,
        judge: JudgeSettings | None = None,
    ) -> None:
        self.checkpoint, self.encoders = checkpoint, encoders
        self.cascade = switch_cascade(cascade, judge)
        self.judge: Judge | None = None
        self._fused: Ranker | None = None
        if self.cascade.enabled:
            judge = judge or JudgeSettings()
            self._fused = vote_weights(checkpoint, judge)
            polling = replace(self.cascade, early_stop=False) if self._fused else self.cascade
            self.judge = Judge(judge, polling, encoders.cache.path.parent, compute=encoders.compute)
        if not checkpoint.features and (not self.judge or self.cascade.fallback or self.cascade.below):
            raise NarSimError("With checkpoint=none the judge decides every triple. Set checkpoint=default.")

    @classmethod
    def load(
        cls,
        checkpoint: str | Path | Sequence[str | Path] | None = None,
        *,
        cache_dir: str | Path | None = None,
        tiebreak: bool | None = None,
        epsilon: float | None = None,
        judge: JudgeSettings | None = None,
        cascade: CascadeSettings | None = None,
        compute: Compute | None = None,
        runtime: Runtime | None = None,
    ) -> Self:
        """Open a folder, a shipped name or `latest`, or a list of them to average. Models load when needed.

        `tiebreak` and `epsilon` default to the checkpoint's. Passing a `judge` turns the cascade on.
        """
        opened = open_checkpoint(checkpoint).with_tiebreak(tiebreak, epsilon)
        return cls(opened, (runtime or Runtime()).encoders(cache_folder(cache_dir), compute), cascade, judge)

    def compare(self, anchor: str, a: str, b: str) -> Verdict:
        return self.predict([(anchor, a, b)])[0]

    def predict(self, triples: Triples) -> list[Verdict]:
        """One verdict for each triple, in order. All are checked before any is scored."""
        with collecting():
            return [verdict for _, verdict in self.stream(read_triples(triples))]

    def stream(self, triples: Triples) -> Iterator[tuple[Triple, Verdict]]:
        """Each triple with its verdict, a batch at a time."""
        for batch in batched(stream_triples(triples), self.encoders.batch_size):
            margins = self.margins(batch)
            verdicts = self._ranked(batch, margins)
            self._ask_judge(batch, margins, verdicts)
            self._break_ties(batch, verdicts)
            yield from zip(batch, verdicts, strict=True)
        self.encoders.report_shortened()

    def embed(self, stories: Stories) -> np.ndarray:
        """One unit row for each story, computed from that story alone."""
        parts = list(self.embed_batches(stories))
        return np.concatenate(parts) if parts else np.zeros((0, 0), dtype=np.float32)

    def embed_batches(self, stories: Stories) -> Iterator[np.ndarray]:
        """The rows of `embed`, a batch at a time."""
        for batch in batched(_stories(stories), self.encoders.batch_size):
            yield embed([story.text for story in batch], self.checkpoint, self.encoders)

    def index(self, corpus: Stories, columns: Mapping[str, str | None] | None = None) -> Index:
        """The index of a file, folder, list or table of stories, built unless the cache has a fresh one."""
        return open_index(corpus, self.checkpoint, self.encoders, columns)

    def search(
        self, corpus: Stories | Index, query: str, k: int = 10, shortlist: int = SHORTLIST
    ) -> list[Hit]:
        """The `k` narratively closest stories of a corpus, or of this model's `index` of one."""
        checked = Query.checked(query, k, shortlist)
        index = corpus if isinstance(corpus, Index) else self.index(corpus)
        return search(index, checked, self.checkpoint, self.encoders)

    def explain(self, triples: Triples) -> list[Explanation]:
        """The sentences behind each component, and those that match between the stories."""
        parts = batched(stream_triples(triples), self.encoders.batch_size)
        return [one for batch in parts for one in explain(batch, self.checkpoint, self.encoders)]

    def estimate(self, triples: Triples) -> Estimate:
        """The judge's calls and tokens that predicting would take."""
        total = Estimate()
        for batch in batched(stream_triples(triples), self.encoders.batch_size):
            if self.cascade.below:
                batch = [batch[i] for i in self._routed(self._ranked(batch, self.margins(batch)))]
            if self.judge:
                total += self.judge.estimate(batch)
        return total

    def margins(self, triples: Sequence[Triple]) -> list[Margins]:
        """f(anchor, A) − f(anchor, B) for each feature that has a weight."""
        rankers, features = (self.checkpoint.ranker, self._fused or {}), self.checkpoint.features
        used = [name for name in features if any(name in one and one[name].weight for one in rankers)]
        pairs = {name: features[name].pairs(triples) for name in used}  # a fault comes before the work
        columns = {
            name: features[name].margins(
                triples, features[name].extract(pairs[name], self.encoders), self.checkpoint.states[name]
            )
            for name in used
        }
        return [{name: float(column[i]) for name, column in columns.items()} for i in range(len(triples))]

    def _ranked(self, triples: list[Triple], margins: list[Margins]) -> list[Verdict]:
        return [by_ranker(t, self.checkpoint.ranker, row) for t, row in zip(triples, margins, strict=True)]

    def _routed(self, verdicts: list[Verdict]) -> list[int]:
        below = self.cascade.below
        return [i for i, verdict in enumerate(verdicts) if below is None or verdict.confidence < below]

    def _ask_judge(self, triples: list[Triple], margins: list[Margins], verdicts: list[Verdict]) -> None:
        if not self.judge:
            return
        routed = self._routed(verdicts)
        for i, judgement in zip(routed, self.judge.judge([triples[i] for i in routed]), strict=True):
            if judgement:
                verdicts[i] = by_cascade(triples[i], verdicts[i], judgement, self._fused, margins[i])
            else:
                verdicts[i] = replace(verdicts[i], fallback=True)

    def _break_ties(self, triples: list[Triple], verdicts: list[Verdict]) -> None:
        tiebreak = self.checkpoint.tiebreak
        gap = tiebreak.epsilon * tiebreak.unit
        close = [i for i, v in enumerate(verdicts) if v.decided_by == "ranker" and abs(v.score) <= gap]
        if tiebreak.enabled and close:
            feature, tied = CrossEncoder(tiebreak.cross_encoder), [triples[i] for i in close]
            margins = feature.margins(tied, feature.extract(pairs_of(tied), self.encoders), {})
            for i, margin in zip(close, margins, strict=True):
                verdicts[i] = by_tiebreak(verdicts[i], float(margin))


def _stories(source: Stories) -> StoryFile:
    if isinstance(source, str) and not (is_named(source) or os.path.exists(expand(source))):  # noqa: PTH110
        raise NarSimError("This takes a list of stories, or a file that exists. For one story, pass [story].")
    return read_stories(source)

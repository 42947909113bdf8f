"""The predictor that users hold."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from narsim.batches import Item, batched
from narsim.collection.corpus import open_index
from narsim.collection.index import Index
from narsim.collection.search import SHORTLIST, Hit, Query, search
from narsim.data.cleaning import clean_story, is_english
from narsim.data.readers import TripleFile, as_triple
from narsim.data.triple import Triple
from narsim.encoders.encoders import Encoders
from narsim.encoders.runtime import Runtime
from narsim.encoders.settings import Compute
from narsim.errors import NarSimError
from narsim.features.base import pairs_of
from narsim.features.cross_encoder import CrossEncoder
from narsim.judge.judge import Estimate, Judge
from narsim.judge.settings import CascadeSettings, JudgeSettings, margin_names
from narsim.llm.batch.pending import collecting
from narsim.model.catalogue import open_checkpoint
from narsim.model.checkpoint import Checkpoint
from narsim.model.decision import Verdict, by_cascade, by_ranker, by_tiebreak
from narsim.model.embedding import embed
from narsim.model.explanation import Explanation, explain
from narsim.model.ranker import Ranker
from narsim.paths import cache_folder
from narsim.progress import log

Margins = dict[str, float]
Triples = Iterable[Any] | Path


class NarSim:
    """Says which of two stories is narratively closer to an anchor.

    A triple is an (anchor, a, b) sequence, a `Triple`, or a mapping with the task's column names.
    A file's path can stand for its triples.
    """

    def __init__(
        self,
        checkpoint: Checkpoint,
        encoders: Encoders,
        cascade: CascadeSettings | None = None,
        judge: JudgeSettings | None = None,
    ) -> None:
        self.checkpoint, self.encoders = checkpoint, encoders
        self.cascade = cascade or CascadeSettings(enabled=judge is not None)
        self.judge: Judge | None = None
        self._fused: Ranker | None = None
        if self.cascade.enabled:
            judge = judge or JudgeSettings()
            self._fused = _vote_weights(checkpoint, judge)
            polling = replace(self.cascade, early_stop=False) if self._fused else self.cascade
            self.judge = Judge(judge, polling, encoders.cache.path.parent, compute=encoders.compute)
        if not checkpoint.features and (not self.judge or self.cascade.fallback or self.cascade.below):
            raise NarSimError("With checkpoint=none the judge decides every triple. Set checkpoint=default.")

    @classmethod
    def load(
        cls,
        checkpoint: str | Path | None = None,
        *,
        cache_dir: str | Path | None = None,
        tiebreak: bool | None = None,
        epsilon: float | None = None,
        judge: JudgeSettings | None = None,
        cascade: CascadeSettings | None = None,
        compute: Compute | None = None,
        runtime: Runtime | None = None,
    ) -> Self:
        """Open a folder, a shipped name or `latest`. Models load when first needed.

        `tiebreak` and `epsilon` default to the checkpoint's. Passing a `judge` turns the cascade on.
        """
        opened = open_checkpoint(checkpoint).with_tiebreak(tiebreak, epsilon)
        return cls(opened, (runtime or Runtime()).encoders(cache_folder(cache_dir), compute), cascade, judge)

    def compare(self, anchor: str, a: str, b: str) -> Verdict:
        return self.predict([(anchor, a, b)])[0]

    def predict(self, triples: Triples) -> list[Verdict]:
        """One verdict for each triple, in order. All are checked before any is scored."""
        rows = list(_checked(triples))
        if not all(is_english(story) for row in rows if not row.origin for story in row.stories):
            log.warning("A story is evidently not English. narsim is built for English alone.")
        with collecting():
            return [verdict for _, verdict in self.stream(rows)]

    def stream(self, triples: Triples) -> Iterator[tuple[Triple, Verdict]]:
        """Each triple with its verdict, a batch at a time."""
        for batch in batched(_checked(triples), self.encoders.batch_size):
            margins = self.margins(batch)
            verdicts = self._ranked(batch, margins)
            self._ask_judge(batch, margins, verdicts)
            self._break_ties(batch, verdicts)
            yield from zip(batch, verdicts, strict=True)
        self.encoders.report_shortened()

    def embed(self, stories: Iterable[str]) -> np.ndarray:
        """One unit row for each story, computed from that story alone."""
        if isinstance(stories, str):
            raise NarSimError("embed takes a list of stories. For one story, pass [story].")
        texts = list(_each("Story", clean_story, stories))
        parts = [
            embed(batch, self.checkpoint, self.encoders) for batch in batched(texts, self.encoders.batch_size)
        ]
        return np.concatenate(parts) if parts else np.zeros((0, 0), dtype=np.float32)

    def index(self, corpus: str | Path, columns: Mapping[str, str | None] | None = None) -> Index:
        """The index of a file or folder of stories, built unless the cache has a fresh one."""
        return open_index(corpus, self.checkpoint, self.encoders, columns)

    def search(
        self, corpus: str | Path | Index, query: str, k: int = 10, shortlist: int = SHORTLIST
    ) -> list[Hit]:
        """The `k` narratively closest stories of a file, a folder or this model's `index` of one."""
        checked = Query.checked(query, k, shortlist)
        if not isinstance(corpus, str | Path | Index):
            raise NarSimError("search takes the path of a file or folder of stories, then the query.")
        index = corpus if isinstance(corpus, Index) else self.index(corpus)
        return search(index, checked, self.checkpoint, self.encoders)

    def explain(self, triples: Triples) -> list[Explanation]:
        """The sentences behind each component, and those that match between the stories."""
        parts = batched(_checked(triples), self.encoders.batch_size)
        return [one for batch in parts for one in explain(batch, self.checkpoint, self.encoders)]

    def estimate(self, triples: Triples) -> Estimate:
        """The judge's calls and tokens that predicting would take."""
        total = Estimate()
        for batch in batched(_checked(triples), self.encoders.batch_size):
            if self.cascade.below:
                batch = [batch[i] for i in self._routed(self._ranked(batch, self.margins(batch)))]
            if self.judge:
                total += self.judge.estimate(batch)
        return total

    def margins(self, triples: Sequence[Triple]) -> list[Margins]:
        """f(anchor, A) − f(anchor, B) for each feature that has a weight."""
        rankers, pairs = (self.checkpoint.ranker, self._fused or {}), pairs_of(triples)
        columns = {
            name: feature.margins(
                triples, feature.extract(pairs, self.encoders), self.checkpoint.states[name]
            )
            for name, feature in self.checkpoint.features.items()
            if any(name in ranker and ranker[name].weight for ranker in rankers)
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


def _checked(rows: Triples) -> Iterator[Triple]:
    return iter(TripleFile(rows)) if isinstance(rows, str | Path) else _each("Triple", as_triple, rows)


def _each(noun: str, check: Callable[[Any], Item], rows: Iterable[Any]) -> Iterator[Item]:
    for number, row in enumerate(rows, 1):
        try:
            yield check(row)
        except NarSimError as error:
            raise NarSimError(f"{noun} {number}: {error}") from None


def _vote_weights(checkpoint: Checkpoint, judge: JudgeSettings) -> Ranker | None:
    fusion = checkpoint.fusion
    if not fusion:
        return None
    if margin_names(fusion.mode) != margin_names(judge.mode):
        log.warning(
            "The vote weights are for judge.mode=%s, so the judge's verdict stands alone.", fusion.mode
        )
        return None
    if (fusion.judge, fusion.mode) != (judge.model, judge.mode):
        log.warning(
            "The vote weights were fitted for judge.model=%s judge.mode=%s.", fusion.judge, fusion.mode
        )
    return fusion.ranker

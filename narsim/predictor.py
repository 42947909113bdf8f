"""The predictor that users hold."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import replace
from pathlib import Path
from typing import Any, Self, TypeAlias

import numpy as np

from narsim.batches import batched
from narsim.cards.card import Card
from narsim.cards.supply import CardSettings, stories_in
from narsim.collection.atlas import CANDIDATES, NEIGHBOURS, Atlas, build_atlas
from narsim.collection.corpus import open_index
from narsim.collection.finder import Finder
from narsim.collection.index import Index
from narsim.collection.names import name_of_story
from narsim.collection.pairs import StoryPair, usual_shortlist
from narsim.collection.search import SHORTLIST, Hit, Query
from narsim.collection.selection import Selection
from narsim.collection.tags import Names, TagFilter
from narsim.data.cautions import checked_story
from narsim.data.checked import is_path
from narsim.data.named import is_named
from narsim.data.readers import StoryFile
from narsim.data.sources import read_stories, read_triples, stream_triples
from narsim.data.triple import Story, Triple
from narsim.encoders.encoders import Encoders
from narsim.encoders.runtime import Runtime
from narsim.encoders.settings import Compute
from narsim.errors import NarSimError
from narsim.judge.judge import Estimate
from narsim.judge.settings import CascadeSettings, JudgeSettings
from narsim.llm.batch.pending import collecting
from narsim.model.aspects import focus
from narsim.model.catalogue import open_checkpoint
from narsim.model.checkpoint import Checkpoint
from narsim.model.decider import Decider, Margins
from narsim.model.decision import Verdict
from narsim.model.explanation import Explanation, explain_fully
from narsim.model.likeness import Likeness, likenesses
from narsim.model.llm_work import LLMWork
from narsim.model.reader import StoryReader
from narsim.paths import cache_folder, expand
from narsim.progress import in_steps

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
        cards: CardSettings | None = None,
    ) -> None:
        work, fused = LLMWork.of(judge, cascade, cards, checkpoint.needs_cards).fused_with(checkpoint)
        if not checkpoint.features and (
            not work.cascade.enabled or work.cascade.fallback or work.cascade.below
        ):
            raise NarSimError(
                "With checkpoint=none the judge decides every triple, and narsim cannot embed or search. "
                "Set checkpoint=default."
            )
        self.checkpoint, self.encoders, self.cascade = checkpoint, encoders, work.cascade
        self.judge = work.open_judge(encoders, every_vote=bool(fused))
        self.usage = work.usage if work.is_needed else None  # what the LLM has cost so far
        self._reader = StoryReader(checkpoint, encoders, work.open_cards(encoders))
        self._decider = Decider(checkpoint, encoders, self.judge, fused)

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
        cards: CardSettings | Any = None,
        aspect: str | None = None,
    ) -> Self:
        """Open a folder, a shipped name or `latest`, or a list of them to average. Models load when needed.

        `tiebreak` and `epsilon` default to the checkpoint's. Passing a `judge` turns the cascade on, unless
        the checkpoint reads cards: it then writes those. `cards` may be just their file. With an `aspect`,
        `theme`, `course` or `outcome`, stories are compared on that alone.
        """
        opened = open_checkpoint(checkpoint).with_tiebreak(tiebreak, epsilon)
        if aspect is not None:
            opened = focus(opened, aspect)
        encoders = (runtime or Runtime()).encoders(cache_folder(cache_dir), compute)
        return cls(opened, encoders, cascade, judge, CardSettings.of(cards))

    def compare(self, anchor: str, a: str, b: str) -> Verdict:
        return self.predict([(anchor, a, b)])[0]

    def predict(self, triples: Triples) -> list[Verdict]:
        """One verdict for each triple, in order. All are checked before any is scored."""
        with collecting():
            return [verdict for _, verdict in self.stream(read_triples(triples))]

    def stream(self, triples: Triples) -> Iterator[tuple[Triple, Verdict]]:
        """Each triple with its verdict, a batch at a time."""
        for batch in self._steps(triples, "Predicting"):
            if ready := self._reader.triples(batch):
                yield from zip(batch, self._decider.decide(ready), strict=True)
            elif self.judge and not self.cascade.below:  # cards await a batch, so votes can join that one
                self.judge.judge(batch)
        self.encoders.report_shortened()

    def embed(self, stories: Stories) -> np.ndarray:
        """One unit row for each story, computed from that story alone."""
        parts = list(self.embed_batches(stories))
        return np.concatenate(parts) if parts else np.zeros((0, 0), dtype=np.float32)

    def embed_batches(self, stories: Stories) -> Iterator[np.ndarray]:
        """The rows of `embed`, a batch at a time."""
        return map(self._reader.vectors, self._reader.batches(_stories(stories), "Embedding"))

    def describe(self, stories: Stories) -> list[Card | None]:
        """Each story's card: an LLM's if the checkpoint reads cards, else only its ending and motifs.

        None is a story that the LLM refused, where `CardSettings(fallback=True)` allows that.
        """
        return [card for _, card in self.stream_cards(stories)]

    def stream_cards(self, stories: Stories) -> Iterator[tuple[Story, Card | None]]:
        """Each story with its card, a batch at a time."""
        for batch in self._reader.batches(_stories(stories), "Describing"):
            yield from zip(batch, self._reader.describe(batch), strict=True)

    def index(self, corpus: Stories, columns: Mapping[str, str | None] | None = None) -> Index:
        """The index of a file or folder of stories, built unless the cache has a fresh one."""
        return open_index(corpus, self._reader, columns)

    def similarity(self, a: str, b: str) -> Likeness:
        """How alike two stories are: a score that ignores their order, its percentile, and why."""
        stories = [
            Story(checked_story(x, f"story {n}"), origin=f"Story {n}") for n, x in (("A", a), ("B", b))
        ]
        one, other = self._reader.texts(stories)
        (likeness,) = likenesses([(one, other)], self._reader)
        self.encoders.report_shortened()
        return likeness

    def search(
        self,
        corpus: Stories | Index,
        query: str | None = None,
        k: int = 10,
        shortlist: int = SHORTLIST,
        *,
        like: str | int | None = None,
        queries: Stories = None,
        motif: Names = None,
        ending: Names = None,
        rerank: int = 0,
        columns: Mapping[str, str | None] | None = None,
    ) -> list[Hit]:
        """The `k` narratively closest stories of a corpus, or of this model's `index` of one.

        Look for a `query`, for the corpus's story called `like`, or for each of `queries` in turn. Hits have
        every `motif` and one `ending` of those given. The judge reorders the best `rerank` of the shortlist.
        """
        if sum(one is not None for one in (query, like, queries)) != 1:
            raise NarSimError("Say what to look for, with one of query=, like= and queries=.")
        if rerank > 0 and not self.judge:
            raise NarSimError("rerank needs a judge. Load the model with one, and with the cascade enabled.")
        wanted = Selection.checked(k, shortlist, TagFilter.checked(motif, ending), self._reader, rerank)
        finder = Finder(self._reader, wanted, columns)
        if like is not None:
            return finder.search_like(corpus, like, self._decider.judged_lead)
        if queries is None:
            asked = [Query(Story(checked_story(query, "the query"), origin="The query"))]
        else:
            asked = [Query(story, name_of_story(story)) for story in _stories(queries)]
        return finder.search(corpus, asked, self._decider.judged_lead)

    def pairs(
        self,
        corpus: Stories | Index,
        other: Stories | Index = None,
        *,
        k: int = 50,
        shortlist: int | None = None,
        motif: Names = None,
        ending: Names = None,
        copies: bool = True,
        columns: Mapping[str, str | None] | None = None,
    ) -> list[StoryPair]:
        """The `k` most alike pairs of a corpus, or with one story from it and one from `other`.

        The ranker scores a `shortlist` of pairs. `copies=False` leaves out pairs of the very same text.
        """
        size = usual_shortlist(k) if shortlist is None else shortlist
        wanted = Selection.checked(k, size, TagFilter.checked(motif, ending), self._reader)
        return Finder(self._reader, wanted, columns).pairs(corpus, other, copies)

    def atlas(
        self,
        corpus: Stories,
        *,
        groups: int | None = None,
        k: int = NEIGHBOURS,
        shortlist: int = CANDIDATES,
        columns: Mapping[str, str | None] | None = None,
    ) -> Atlas:
        """Each story's place on a map, its group, its card and its `k` nearest, overall and by aspect.

        `narsim.write_atlas` makes the page of it, and `narsim.to_frame` a table.
        """
        return build_atlas(corpus, self._reader, columns, groups, k, shortlist)

    def explain(self, triples: Triples) -> list[Explanation]:
        """The words and sentences behind each feature, and the sentences that match between the stories."""
        ready = (self._reader.triples(batch) or [] for batch in self._steps(triples, "Explaining"))
        return [one for batch in ready for one in explain_fully(batch, self.checkpoint, self.encoders)]

    def estimate(self, triples: Triples) -> Estimate:
        """The LLM's calls and tokens that predicting would take."""
        rows = read_triples(triples)
        total = self.estimate_cards(story for batch in self._batches(rows) for story in stories_in(batch))
        is_routing_known = not (total.max_calls and self.cascade.below)  # it depends on the cards
        for batch in self._batches(rows) if self.judge else ():
            assert self.judge
            if self.cascade.below and is_routing_known:
                batch = self._decider.routed(self._reader.triples(batch) or [])
            votes = self.judge.estimate(batch)
            total += votes if is_routing_known else replace(votes, min_calls=0, min_tokens=0)
        return total

    def estimate_cards(self, stories: Iterable[Story]) -> Estimate:
        """The calls and tokens that these stories' cards would take."""
        return self._reader.cards.estimate(stories) if self._reader.cards else Estimate()

    def margins(self, triples: Sequence[Triple]) -> list[Margins]:
        """f(anchor, A) − f(anchor, B) for each feature that has a weight."""
        return self._decider.margins(self._reader.triples(triples) or [])

    def _steps(self, triples: Triples, activity: str) -> Iterator[list[Triple]]:
        rows = read_triples(triples) if is_path(triples) else triples
        total = len(rows) if isinstance(rows, Sized) and not isinstance(rows, Mapping) else None
        size = self.encoders.step if self.usage is None else self.encoders.batch_size  # an LLM takes many
        return in_steps(stream_triples(rows), size, activity, "triple", total)

    def _batches(self, triples: Triples) -> Iterator[list[Triple]]:
        return batched(stream_triples(triples), self.encoders.batch_size)


def _stories(source: Stories) -> StoryFile:
    if isinstance(source, str) and not (is_named(source) or os.path.exists(expand(source))):  # noqa: PTH110
        raise NarSimError("This takes a list of stories, or a file that exists. For one story, pass [story].")
    return read_stories(source)

"""A search or a list of pairs from start to end: open the indexes, find, and say when nothing is good."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from narsim.collection.corpus import fingerprint, open_index
from narsim.collection.index import Index
from narsim.collection.names import Name, heading, locate, name_of_story
from narsim.collection.pairs import StoryPair, find_pairs
from narsim.collection.search import Hit, JudgedLead, Query, search
from narsim.collection.selection import Selection, poor_match
from narsim.data.roles import ColumnNames
from narsim.data.triple import Story
from narsim.errors import NarSimError
from narsim.llm.batch.pending import collecting
from narsim.model.reader import StoryReader
from narsim.progress import log, progress_bar

_NAMED = 5  # queries in one warning


@dataclass(frozen=True)
class Finder:
    """A corpus is whatever `open_index` takes, or an index."""

    reader: StoryReader
    wanted: Selection
    columns: ColumnNames = None

    def search(self, corpus: Any, queries: Sequence[Query], judged_lead: JudgedLead) -> list[Hit]:
        """The hits of each query in turn."""
        stories = [query.story for query in queries]
        index, reader, found = self._open(corpus, stories), self.reader.locally(), []
        for batch in reader.batches(stories) if len(stories) > 1 else ():
            self.reader.vectors(batch)  # encoding them together is quicker
        reader.texts(stories)  # a card that awaits a batch stops the run here
        with collecting(), progress_bar(len(queries), "Searching", "query") as bar:
            for query in queries:
                found.append(search(index, query, self.wanted, reader, judged_lead))
                bar.update()
        reader.encoders.report_shortened()
        notes = [poor_match(hits) for hits in found]
        if queries and not any(found):
            self._say_none("The corpus has no other story")
        elif len(notes) == 1 and notes[0]:
            log.warning("%s", notes[0])
        elif poor := [heading(story) for story, note in zip(stories, notes, strict=True) if note]:
            names = "; ".join(poor[:_NAMED]) + "; ..." * (len(poor) > _NAMED)
            log.warning("Nothing matches well for %d of the %d queries: %s", len(poor), len(queries), names)
        return [hit for hits in found for hit in hits]

    def search_like(self, corpus: Any, name: Name, judged_lead: JudgedLead) -> list[Hit]:
        index = self._open(corpus)
        position, story = locate(index, name)
        return self.search(index, [Query(story, name_of_story(story), position)], judged_lead)

    def pairs(self, corpus: Any, other: Any, copies: bool) -> list[StoryPair]:
        index, second = self._open(corpus), None if other is None else self._open(other)
        reader = self.reader.locally()
        pairs = find_pairs(index, second, self.wanted, copies, reader)
        reader.encoders.report_shortened()
        if not pairs:
            self._say_none("There is no pair of stories")
        elif note := poor_match(pairs):
            log.warning("%s", note)
        return pairs

    def _open(self, corpus: Any, queries: Sequence[Story] = ()) -> Index:
        if not isinstance(corpus, Index):
            return open_index(corpus, self.reader, self.columns, queries)
        if corpus.provenance.checkpoint != fingerprint(self.reader):
            raise NarSimError(
                "The index was built with another checkpoint. Make one with this model's `index`."
            )
        return corpus

    def _say_none(self, start: str) -> None:
        log.warning("%s%s.", start, f" with {self.wanted.tags}" if self.wanted.tags else "")

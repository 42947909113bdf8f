"""Every story's nearest neighbours at once, overall and on each aspect."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from narsim.batches import batched
from narsim.collection.neighbours import neighbours
from narsim.encoders.encoders import Encoders
from narsim.features.cross_encoder import CrossEncoder
from narsim.features.encoder import EncoderFeature
from narsim.features.vector import Cosine, unit
from narsim.model.aspects import story_reader
from narsim.model.checkpoint import Checkpoint
from narsim.model.embedding import embed
from narsim.progress import in_steps
from narsim.text.components import ENDING

_AT_ONCE = 48  # stories whose shortlists are scored together


class Scores(NamedTuple):
    """A row for each story, and a column for each of its neighbours."""

    positions: np.ndarray
    scores: np.ndarray
    percentiles: np.ndarray | None  # None if the checkpoint has no scale


@dataclass(frozen=True)
class Comparer:
    """The scores are those of a search, less a cross-encoder, which would read every pair anew."""

    texts: Sequence[str]  # as the features take them
    order: np.ndarray  # of the stories, like beside like, so that a batch has few to read
    encoders: Encoders

    def vectors(self, checkpoint: Checkpoint) -> np.ndarray:
        batches = in_steps(self.texts, self.encoders.batch_size, f"Reading the {checkpoint.aspect}", "story")
        return np.concatenate([embed(batch, checkpoint, self.encoders) for batch in batches])

    def nearest(self, checkpoint: Checkpoint, vectors: np.ndarray, k: int, shortlist: int) -> Scores:
        """Best first. Of equals, the earlier in the corpus."""
        found = self.score(checkpoint, neighbours(vectors, max(k, shortlist))[0])
        best = np.lexsort((found.positions, -found.scores))[:, :k]
        positions, scores = (np.take_along_axis(table, best, 1) for table in found[:2])
        percentiles = None if found.percentiles is None else np.take_along_axis(found.percentiles, best, 1)
        return Scores(positions, scores, percentiles)

    def score(self, checkpoint: Checkpoint, positions: np.ndarray) -> Scores:
        similarities = {
            name: self._similarities(checkpoint, name, positions)
            for name, feature in checkpoint.weighted.items()
            if feature.narrative and not isinstance(feature, CrossEncoder)
        }
        scores = np.sum(
            [checkpoint.ranker[name].slope * table for name, table in similarities.items()], axis=0
        )
        scale = checkpoint.scale
        return Scores(positions, scores, scale.percentiles(similarities).round(2) if scale else None)

    def closest_sentences(self, checkpoint: Checkpoint, found: Mapping[str, Scores]) -> dict[str, np.ndarray]:
        """For each neighbour, which sentences of the two match best. For the outcome, of the last two."""
        if not isinstance(feature := checkpoint.features.get(story_reader(checkpoint)), EncoderFeature):
            return {}
        rows = [
            unit(text.sentences).astype(np.float16)
            for batch in in_steps(self.texts, self.encoders.batch_size, "Reading sentences", "story")
            for text in replace(feature, masked=True).encode(batch, self.encoders)
        ]

        def closest(one: int, other: int, is_late: bool) -> np.ndarray:
            starts = [max(0, len(rows[story]) - ENDING) * is_late for story in (one, other)]
            cosines = rows[one][starts[0] :].astype(np.float32) @ rows[other][starts[1] :].T.astype(
                np.float32
            )
            return np.add(starts, divmod(cosines.argmax(), cosines.shape[1]))

        return {
            name: np.array(
                [[closest(i, j, name == "outcome") for j in row] for i, row in enumerate(positions)]
            )
            for name, (positions, _, _) in found.items()
        }

    def _similarities(self, checkpoint: Checkpoint, name: str, positions: np.ndarray) -> np.ndarray:
        feature, state = checkpoint.features[name], checkpoint.states[name]
        if isinstance(feature, Cosine):
            batches = batched(self.texts, self.encoders.batch_size)
            views = (view for batch in batches for view in feature.views(batch, self.encoders))
            vectors = np.stack([feature.vector(view, state) for view in views])
            return np.stack([vectors[row] @ own for own, row in zip(vectors, positions, strict=True)])
        table = np.zeros(positions.shape)
        for rows in in_steps(self.order.tolist(), _AT_ONCE, "Scoring neighbours", "story"):
            pairs = [(self.texts[i], self.texts[j]) for i in rows for j in positions[i]]
            found = feature.similarities(pairs, feature.extract(pairs, self.encoders), state)
            table[rows] = np.reshape(found, (len(rows), -1))
        return table

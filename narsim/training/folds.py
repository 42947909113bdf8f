"""Margins for the final ranker and for every cross-validation fold, which are all trained at once.

Fold 0 sees every triple and becomes the checkpoint. Each other fold holds some triples out, and fits its
features' means and its scales without them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from narsim.data.triple import Triple
from narsim.encoders.encoders import Encoders
from narsim.features.base import Extracted, Feature, State
from narsim.model.checkpoint import row_digest
from narsim.progress import in_steps
from narsim.training.design import Folds
from narsim.training.provenance import digest, inputs_digest
from narsim.training.unrelated import measure, unrelated_pairs


def assign_folds(triples: Sequence[Triple], settings: Folds) -> np.ndarray:
    """Whether each fold sees each triple, by triple and fold. A triple's copies are held out together."""
    distinct, copy_of = np.unique([row_digest(triple) for triple in triples], return_inverse=True)
    folds = min(settings.folds, len(distinct))
    random = np.random.default_rng(settings.fold_seed)
    seen = [np.ones(len(triples), dtype=bool)]
    for _ in range(settings.repeats if folds > 1 else 0):
        assigned = (random.permutation(len(distinct)) % folds)[copy_of]
        seen += [assigned != fold for fold in range(folds)]
    return np.stack(seen, axis=1)


def held_out(scores: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """From every fold's scores, each triple's score by the fold that did not see it: a row a repeat."""
    return scores[~seen].reshape(len(scores), -1).T


@dataclass(frozen=True)
class FoldMargins:
    columns: Mapping[str, np.ndarray]  # each feature's margins, by triple and fold
    seen: np.ndarray  # by triple and fold
    labels: np.ndarray

    def stacked(self) -> np.ndarray:
        """By triple, fold and feature. A margin with nothing to fit, as a judge's, serves every fold."""
        return np.stack([np.broadcast_to(one, self.seen.shape) for one in self.columns.values()], axis=2)

    def scales(self, names: Sequence[str], shared: bool) -> np.ndarray:
        """Root mean squares, by fold and feature. Margins are symmetric about zero, so no mean comes off."""
        sums = np.stack([(self.columns[name] ** 2 * self.seen).sum(axis=0) for name in names], axis=1)
        squares = sums / self.seen.sum(axis=0)[:, None]
        if shared:
            squares = np.broadcast_to(squares.mean(axis=1, keepdims=True), squares.shape)
        return np.where(squares > 1e-18, np.sqrt(squares), 1.0)


@dataclass(frozen=True)
class FittedFeature:
    margins: np.ndarray  # by triple and fold
    state: State  # fold 0's
    val_margins: np.ndarray  # by validation triple, under that state
    unrelated: np.ndarray | None  # its similarities on `unrelated_pairs`, under that state


def fit_feature(
    feature: Feature, triples: Sequence[Triple], seen: np.ndarray, val: Sequence[Triple], extracted: Extracted
) -> FittedFeature:
    folds = [[triple for triple, sees in zip(triples, fold, strict=True) if sees] for fold in seen.T]
    states, columns = [], []
    for (fold,) in in_steps(folds, 1, f"Fitting {feature.kind}", "fold"):
        states.append(feature.fit(feature.pairs(fold), extracted))
        columns.append(feature.margins(triples, extracted, states[-1]))
    margins = np.stack(columns, axis=1)
    val_margins = feature.margins(val, extracted, states[0]) if val else np.zeros(0)
    unrelated = measure(feature, unrelated_pairs(triples), extracted, states[0])
    return FittedFeature(margins, states[0], val_margins, unrelated)


class FittedFeatures:
    """Fits a feature once for all the runs that have it, such as those of a sweep."""

    def __init__(self) -> None:
        self._done: dict[str, FittedFeature] = {}

    def get(
        self,
        feature: Feature,
        triples: Sequence[Triple],
        seen: np.ndarray,
        val: Sequence[Triple],
        encoders: Encoders,
    ) -> FittedFeature:
        pairs = feature.pairs(both := [*triples, *val])
        key = digest((feature, pairs, inputs_digest(feature, both), seen.tolist(), encoders.compute))
        if key not in self._done:
            self._done[key] = fit_feature(feature, triples, seen, val, feature.extract(pairs, encoders))
        return self._done[key]

"""Takes a batch of triples through the ranker, the judge and the tie-break."""

import math
from collections.abc import Sequence
from dataclasses import replace

from narsim.batches import batched
from narsim.cards.card import CardedStory
from narsim.data.triple import Triple
from narsim.encoders.encoders import Encoders
from narsim.features.base import Feature, pairs_of
from narsim.features.cross_encoder import CrossEncoder
from narsim.features.registry import models_of
from narsim.judge.judge import Judge, Judgement
from narsim.model.aspects import with_aspects
from narsim.model.blas import one_blas_thread
from narsim.model.checkpoint import Checkpoint
from narsim.model.decision import Verdict, by_cascade, by_ranker, by_tiebreak, favoured, with_cards
from narsim.model.ranker import Ranker, name_of, rank
from narsim.model.wording import cards_of

Margins = dict[str, float]


class Decider:
    """`fused` is the ranker for a triple that the judge saw. Without it, the judge's verdict stands."""

    def __init__(
        self,
        checkpoint: Checkpoint,
        encoders: Encoders,
        judge: Judge | None = None,
        fused: Ranker | None = None,
    ) -> None:
        self.checkpoint, aspects = with_aspects(checkpoint)
        self.encoders, self.judge, self.fused = encoders, judge, fused
        features = self.checkpoint.features
        self.weighted = [
            name
            for name in features
            if any(name in one and one[name].weight for one in (checkpoint.ranker, fused or {}))
        ]
        running = [features[name] for name in self.weighted]
        self.aspects = {
            aspect: ranker
            for aspect, ranker in aspects.items()
            if all(_comes_cheap(features[name], running) for name in ranker)
        }

    def decide(self, triples: Sequence[Triple]) -> list[Verdict]:
        margins = self.margins(triples, [name for ranker in self.aspects.values() for name in ranker])
        verdicts = [self._ranked(triple, row) for triple, row in zip(triples, margins, strict=True)]
        self._ask_judge(triples, margins, verdicts)
        self._break_ties(triples, verdicts)
        cards = cards_of([story for one in triples for story in one.stories], self.checkpoint, self.encoders)
        return [
            with_cards(verdict, *three) for verdict, three in zip(verdicts, batched(cards, 3), strict=True)
        ]

    @one_blas_thread()
    def margins(self, triples: Sequence[Triple], also: Sequence[str] = ()) -> list[Margins]:
        features = {name: self.checkpoint.features[name] for name in (*self.weighted, *also)}
        pairs = {name: feature.pairs(triples) for name, feature in features.items()}  # faults come first
        columns = {
            name: feature.margins(
                triples, feature.extract(pairs[name], self.encoders), self.checkpoint.states[name]
            )
            for name, feature in features.items()
        }
        return [{name: float(column[i]) for name, column in columns.items()} for i in range(len(triples))]

    def routed(self, triples: Sequence[Triple]) -> list[Triple]:
        """The triples that the judge would see."""
        if not (self.judge and self.judge.cascade.below):
            return list(triples) if self.judge else []
        rows = zip(triples, self.margins(triples), strict=True)
        return [
            triple for triple, row in rows if self._is_routed(by_ranker(triple, self.checkpoint.ranker, row))
        ]

    def judged_lead(self, triples: Sequence[Triple]) -> list[float]:
        """The judge's share of the log-odds that A is closer."""

        def lead(one: Judgement) -> float:
            if not self.fused:
                return math.log(one.probability) - math.log1p(-one.probability)
            own = {name: term for name, term in self.fused.items() if name_of(name) in one.margins}
            return sum(rank(own, one.margins).values())

        return [lead(one) if one else 0.0 for one in (self.judge.judge(triples) if self.judge else ())]

    def _ranked(self, triple: Triple, margins: Margins) -> Verdict:
        aspects = {name: favoured(sum(rank(one, margins).values())) for name, one in self.aspects.items()}
        lacks_card = any(isinstance(story, CardedStory) and not story.card for story in triple.stories)
        verdict = by_ranker(triple, self.checkpoint.ranker, margins)
        return replace(verdict, aspects=aspects, aspect=self.checkpoint.aspect, fallback=lacks_card)

    def _is_routed(self, verdict: Verdict) -> bool:
        return bool(self.judge and verdict.confidence < (self.judge.cascade.below or float("inf")))

    def _ask_judge(self, triples: Sequence[Triple], margins: list[Margins], verdicts: list[Verdict]) -> None:
        routed = [i for i, verdict in enumerate(verdicts) if self._is_routed(verdict)]
        judgements = self.judge.judge([triples[i] for i in routed]) if self.judge else []
        for i, judgement in zip(routed, judgements, strict=True):
            if judgement:
                verdicts[i] = by_cascade(triples[i], verdicts[i], judgement, self.fused, margins[i])
            else:
                verdicts[i] = replace(verdicts[i], fallback=True)

    def _break_ties(self, triples: Sequence[Triple], verdicts: list[Verdict]) -> None:
        tiebreak = self.checkpoint.tiebreak
        gap = tiebreak.epsilon * tiebreak.unit
        close = [i for i, v in enumerate(verdicts) if v.decided_by == "ranker" and abs(v.score) <= gap]
        if tiebreak.enabled and close:
            feature, tied = CrossEncoder(tiebreak.cross_encoder), [triples[i] for i in close]
            margins = feature.margins(tied, feature.extract(pairs_of(tied), self.encoders), {})
            for i, margin in zip(close, margins, strict=True):
                verdicts[i] = by_tiebreak(verdicts[i], float(margin))


def _comes_cheap(feature: Feature, running: Sequence[Feature]) -> bool:
    """Whether it needs no model, and no card, that the features with a weight do not need anyway."""
    models = {spec for one in running for spec in models_of(one).values()}
    has_cards = any(one.reads_cards for one in running)
    return models.issuperset(models_of(feature).values()) and (has_cards or not feature.reads_cards)

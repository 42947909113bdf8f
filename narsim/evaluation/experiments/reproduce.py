"""Run the experiments."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from narsim.cards.supply import CardSupply, stories_in
from narsim.data.labelled import LabelledSet
from narsim.encoders.encoders import Encoders
from narsim.evaluation.experiments.cicl26 import (
    CascadeResults,
    Judged,
    PositionBias,
    run_cascade,
    run_position_bias,
)
from narsim.evaluation.experiments.duluth import DuluthResults, run_duluth
from narsim.evaluation.experiments.graded import GradedResults, run_graded
from narsim.evaluation.experiments.judges import CASCADE, GRADED, NAIVE, ONE_ORDER, ROUTING, Judges
from narsim.evaluation.experiments.ours import OurResults, Routing, run_ours, run_routing
from narsim.evaluation.notes import data_notes
from narsim.evaluation.scorer import DesignScorer
from narsim.judge.judge import Judge
from narsim.llm.batch.pending import collecting
from narsim.model.checkpoint import row_digest
from narsim.training.design import Design

EXPERIMENTS = ("duluth", "cicl26", "ours", "graded")


@dataclass
class Reproduction:
    """An experiment that was not run is None."""

    scored: LabelledSet
    training: LabelledSet
    seen: int  # scored triples that are also in the training data
    notes: list[str]
    duluth: DuluthResults | None = None
    cascade: CascadeResults | None = None
    position_bias: PositionBias | None = None
    ours: OurResults | None = None
    routing: Routing | None = None
    graded: GradedResults | None = None


def reproduce(
    scored: LabelledSet,
    training: LabelledSet,
    designs: Mapping[str, Design],
    judges: Judges,
    encoders: Encoders,
    changes: Sequence[str] = (),
    cards: CardSupply | None = None,
) -> Reproduction:
    """Runs what it has a design (`duluth`, `ours`, `graded`) or a judge for.

    `changes` say how the designs differ from the presets, so that they are not taken for the published ones.
    """
    trained_on = set(map(row_digest, training.triples))
    seen = sum(row_digest(triple) in trained_on for triple in scored.triples)
    notes = [*judges.notes, *data_notes(scored.triples, seen)]
    if changes:
        notes.append(f"Changed from the presets: {', '.join(changes)}.")
    results = Reproduction(scored, training, seen, notes)

    # The judges go first, so that a bad key does not wait for the encoders.
    with collecting():
        voted, naive = (_judged(judges.by_part.get(part), scored) for part in (CASCADE, NAIVE))
        routed_to = judges.by_part.get(ROUTING)
        judgements = routed_to.judge(scored.triples) if routed_to else []
        if grader := judges.by_part.get(GRADED):
            grader.judge([*training.triples, *scored.triples])
        if cards:
            cards.obtain(stories_in([*training.triples, *scored.triples]))
    results.cascade = run_cascade(voted) if voted else None
    results.position_bias = run_position_bias(naive) if naive else None

    if designs:
        scorer = DesignScorer(training, scored, encoders, cards)
    if "duluth" in designs:
        results.duluth = run_duluth(scorer, designs["duluth"])
    if "ours" in designs:
        results.ours = run_ours(scorer, designs["ours"])
        if routed_to:
            results.routing = run_routing(scorer, designs["ours"], judgements, routed_to.settings.model)
    if grader:
        results.graded = run_graded(scorer, designs["graded"], grader, judges.by_part[ONE_ORDER])
    return results


def _judged(judge: Judge | None, scored: LabelledSet) -> Judged | None:
    if not judge:
        return None
    kept = {i: judgement for i, judgement in enumerate(judge.judge(scored.triples)) if judgement}
    answered = LabelledSet(scored.name, [scored.triples[i] for i in kept])
    return Judged(judge.settings.model, answered, list(kept.values())) if kept else None

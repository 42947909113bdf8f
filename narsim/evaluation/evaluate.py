"""Score a model and files of predictions on labelled triples, beside the baselines."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from narsim.data.labelled import LabelledSet
from narsim.data.readers import Prediction, read_predictions
from narsim.data.triple import Triple
from narsim.encoders.encoders import Encoders
from narsim.errors import NarSimError
from narsim.evaluation.baselines import baseline
from narsim.evaluation.breakdowns import Breakdowns, find_breakdowns
from narsim.evaluation.comparison import compare_systems
from narsim.evaluation.notes import data_notes
from narsim.evaluation.systems import System, variants
from narsim.files.names import printable, short_names
from narsim.llm.batch.pending import collecting
from narsim.model.checkpoint import Checkpoint
from narsim.model.decision import Verdict
from narsim.model.explanation import Explanation
from narsim.model.ranker import by_name
from narsim.predictor import NarSim

FORMAT = 1


@dataclass(frozen=True)
class Evaluation:
    scored: LabelledSet
    metrics: dict[str, Any]  # the content of `metrics.json`
    notes: list[str]
    systems: list[System]  # the main one first
    answers: Sequence[Verdict | Prediction]  # the main system's
    explanations: list[Explanation] | None
    breakdowns: Breakdowns
    checkpoint: Checkpoint | None = None  # the main system's


def evaluate(
    scored: LabelledSet,
    encoders: Encoders,
    model: NarSim | None = None,
    model_name: str = "model",
    predictions: Mapping[str, Sequence[Prediction]] | None = None,
    baselines: Sequence[str] = (),
) -> Evaluation:
    """The main system is the model, else the first of the predictions. `encoders` serve the baselines."""
    triples = scored.triples
    seen = [model.checkpoint.has_seen(triple) for triple in triples] if model else []
    notes = data_notes(triples, sum(seen))
    answers: list[tuple[str, Sequence[Any]]] = list((predictions or {}).items())
    extras = []
    if model:
        verdicts = _predict(model, triples)
        answers.insert(0, (model_name, verdicts))
        extras = variants(model, triples, verdicts)
    extras += [baseline(name, triples, encoders) for name in baselines]
    systems = _named_apart([System.of_verdicts(name, said) for name, said in answers] + extras)

    breakdowns = find_breakdowns(triples, seen)
    metrics = {"format": FORMAT} | compare_systems(systems, scored.labels, breakdowns)
    metrics |= {"input": scored.name, "seen": sum(seen) if model else None} | _weights(model)
    explanations = model.explain(triples) if model else None
    checkpoint = model.checkpoint if model else None
    return Evaluation(scored, metrics, notes, systems, answers[0][1], explanations, breakdowns, checkpoint)


def predictions_for(scored: LabelledSet, files: Sequence[str]) -> dict[str, Sequence[Prediction]]:
    """Each file's predictions, under the name that it has in the results."""
    found: dict[str, Sequence[Prediction]] = {}
    for name, file in zip(short_names(files), files, strict=True):
        found[name] = read_predictions(file)
        if len(found[name]) != len(scored.triples):
            raise NarSimError(
                f"{file} has {len(found[name]):,} predictions, but {scored.name} has "
                f"{len(scored.triples):,} triples. It needs one for each triple, in the same order."
            )
    return found


def _predict(model: NarSim, triples: Sequence[Triple]) -> list[Verdict]:
    with collecting():
        return [verdict for _, verdict in model.stream(triples)]


def _weights(model: NarSim | None) -> dict[str, dict[str, float]]:
    fusion = model.checkpoint.fusion if model and model.judge else None
    rankers = {
        "weights": model.checkpoint.ranker if model else {},
        "vote_weights": fusion.ranker if fusion else {},
    }
    return {
        key: by_name({name: term.weight for name, term in ranker.items()}) for key, ranker in rankers.items()
    }


def _named_apart(systems: list[System]) -> list[System]:
    """Baselines and variants keep their names."""
    named: dict[str, System] = {}
    for system in reversed(systems):
        name = printable(system.name)
        while name in named:
            name += "'"
        named[name] = replace(system, name=name)
    return list(reversed(named.values()))

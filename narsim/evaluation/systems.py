"""A system's answers to a list of triples, whatever made them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np

from narsim.data.triple import Triple
from narsim.features.vector import Cosine
from narsim.metrics import Summary, auc, log_odds, share_of, summarise
from narsim.model.checkpoint import Checkpoint
from narsim.model.decision import Verdict
from narsim.model.ranker import name_of
from narsim.predictor import NarSim
from narsim.progress import log

Role = Literal["system", "variant", "baseline"]


@dataclass(frozen=True)
class System:
    name: str
    role: Role
    answers: np.ndarray  # 1 for A and 0 for B; chance says .5
    scores: np.ndarray | None = None  # positive for A, and larger when surer
    calibrated: bool = False  # the scores are log-odds

    @classmethod
    def of_verdicts(cls, name: str, verdicts: Sequence[Any], role: Role = "system") -> Self:
        """For anything with a `text_a_is_closer` and a `probability`, which may be None."""
        answers = np.array([verdict.text_a_is_closer for verdict in verdicts], dtype=np.float64)
        probabilities = np.array([verdict.probability for verdict in verdicts], dtype=np.float64)
        if np.isnan(probabilities).all():
            return cls(name, role, answers)
        if not ((probabilities - 0.5) * (answers - 0.5) >= 0).all():
            log.warning(
                "%s: its probabilities are ignored, as some are missing or contradict their answer. "
                "Give the probability that A is closer.",
                name,
            )
            return cls(name, role, answers)
        calibrated = not any(getattr(verdict, "aspect", None) for verdict in verdicts)
        return cls(name, role, answers, log_odds(probabilities), calibrated)

    @classmethod
    def of_scores(cls, name: str, role: Role, scores: Any, triples: Sequence[Triple]) -> Self:
        """An exact tie goes to the candidate that sorts first, as in the ranker."""
        scores = np.asarray(scores, dtype=np.float64)
        answers = np.where(scores == 0, [triple.a <= triple.b for triple in triples], scores > 0)
        return cls(name, role, answers.astype(np.float64), scores)

    def correct(self, labels: np.ndarray) -> np.ndarray:
        return np.where(labels, self.answers, 1 - self.answers)

    def summary(self, labels: np.ndarray) -> Summary:
        """A figure that the system's output cannot give is None."""
        if self.scores is not None and self.calibrated:
            return summarise(self.scores, labels, self.correct(labels))
        area = None if self.scores is None else float(auc(self.scores, labels))
        return share_of(self.correct(labels)) | {"auc": area, "log_loss": None, "calibration_error": None}


def variants(model: NarSim, triples: Sequence[Triple], verdicts: Sequence[Verdict]) -> list[System]:
    """What a checkpoint's run also tells, with no further encoding."""
    checkpoint, found = model.checkpoint, []
    used = checkpoint.weighted
    if habits := [*dict.fromkeys(name_of(key) for key, feature in used.items() if not feature.narrative)]:
        found.append(_without(habits, checkpoint, triples, verdicts))
    vectors = [name for name, f in used.items() if isinstance(f, Cosine) and f.narrative]
    if any(checkpoint.ranker[name].weight > 0 for name in vectors):
        rows = model.embed(story for triple in triples for story in triple.stories)
        margins = (rows[0::3] * (rows[1::3] - rows[2::3])).sum(axis=1)
        found.append(System.of_scores("embeddings", "variant", margins, triples))
    return found


def _without(
    names: list[str], checkpoint: Checkpoint, triples: Sequence[Triple], verdicts: Sequence[Verdict]
) -> System:
    """The score less these features' contributions. A verdict that the score did not give stands."""
    scores = System.of_verdicts("", verdicts).scores
    assert scores is not None
    for i, verdict in enumerate(verdicts):
        fused = verdict.contributions.keys() != set(map(name_of, checkpoint.ranker))
        if verdict.decided_by == "ranker" or fused:
            scores[i] = sum(share for name, share in verdict.contributions.items() if name not in names)
    return System.of_scores(f"without {', '.join(names)}", "variant", scores, triples)

"""What to beat: chance, shared words, and an encoder's plain cosine."""

import re
from collections.abc import Sequence

import numpy as np

from narsim.data.triple import Triple
from narsim.encoders.encoders import Encoders
from narsim.encoders.settings import BI_ENCODER, SMALL_ENCODER, ModelSpec
from narsim.evaluation.systems import System
from narsim.features.base import pairs_of
from narsim.features.story import StoryVector
from narsim.progress import in_steps

ENCODER_BASELINES = {"minilm": SMALL_ENCODER, "mpnet": BI_ENCODER}
BASELINES = ("chance", "jaccard", *ENCODER_BASELINES)


def baseline(name: str, triples: Sequence[Triple], encoders: Encoders) -> System:
    if name == "chance":  # a coin's expectation, not one run of it
        return System(name, "baseline", np.full(len(triples), 0.5), np.zeros(len(triples)), calibrated=True)
    if name == "jaccard":
        margins = [jaccard(t.anchor, t.a) - jaccard(t.anchor, t.b) for t in triples]
    else:
        plain = StoryVector(ModelSpec(ENCODER_BASELINES[name]), masked=False, centred=False)
        margins = [
            margin
            for batch in in_steps(triples, encoders.step, f"Baseline {name}", "triple")
            for margin in plain.margins(batch, plain.extract(pairs_of(batch), encoders), {})
        ]
    return System.of_scores(name, "baseline", margins, triples)


def jaccard(one: str, other: str) -> float:
    first, second = (set(re.findall(r"\w+", text.lower())) for text in (one, other))
    return len(first & second) / max(len(first | second), 1)

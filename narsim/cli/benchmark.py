"""`narsim benchmark`"""

import shlex
from dataclasses import dataclass, replace

import numpy as np

from narsim.cli import train
from narsim.cli.config import configure
from narsim.cli.design import Designing
from narsim.cli.parts import Encoding, listed
from narsim.errors import NarSimError
from narsim.evaluation.designs import compare, helps
from narsim.predictor import NarSim


@dataclass(frozen=True)
class DataSettings:
    train: str | list[str]
    val: str


@dataclass(frozen=True)
class Settings(Encoding, Designing):
    data: DataSettings
    against: str


def run(settings: Settings) -> None:
    names = listed(settings.data.train)
    fitting = [triple for name in names for triple in settings.triples(name, labelled=True)]
    validation = list(settings.triples(settings.data.val, labelled=True))
    other = configure("train", train.Settings, shlex.split(settings.against))
    same_folds = replace(other, trainer=settings.trainer, seed=settings.seed)

    from narsim.training.fitting import TrainingSet

    training_set = TrainingSet(fitting, settings.encoders())
    fits = [training_set.fit(design.design()) for design in (same_folds, settings)]
    if not len(fits[0].held_out):
        raise NarSimError("data.train has too few triples to cross-validate.")
    models = [NarSim(fit.checkpoint, training_set.encoders) for fit in fits]
    on_validation = [np.array([[verdict.score for verdict in model.predict(validation)]]) for model in models]
    splits = {
        f"Cross-validated on {' + '.join(names)}": (fitting, [fit.held_out for fit in fits]),
        f"On {settings.data.val}": (validation, on_validation),
    }
    verdicts = []
    for title, (triples, (baseline, candidate)) in splits.items():
        differences = compare(baseline, candidate, np.array([t.label for t in triples]), settings.seed)
        print(f"{title}, {len(triples)} triples\n{'':10}baseline  candidate  difference (95% interval)")
        for name, d in differences.items():
            change = f"{d.candidate - d.baseline:+.3f} ({d.interval[0]:+.3f} to {d.interval[1]:+.3f})"
            print(f"{name:10}{d.baseline:8.3f}{d.candidate:11.3f}  {change}")
        verdicts.append(helps(differences))
    print("Keep it: it helps on both." if all(verdicts) else "Leave it: it does not help on both.")

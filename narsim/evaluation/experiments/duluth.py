"""Tables 1 to 3 of Bevers, Carlson and Pedersen (2026)."""

from narsim.evaluation import figures
from narsim.evaluation.exhibits import ACCURACY, Exhibit, accuracy_cells
from narsim.evaluation.experiments.bench import Bench, epsilon_sweep, with_epochs
from narsim.evaluation.tables import Table
from narsim.training.design import Design

PUBLISHED_LADDER = {10: (0.605, 0.5975, 0.56, 0.585), 25: (0.605, 0.5975, 0.615, 0.6125)}
PUBLISHED_EPOCHS = {5: 0.5725, 10: 0.585, 15: 0.5975, 20: 0.6, 25: 0.6125}
_PUBLISHED = ("Published (test)", "published")
_SOURCE = "Published: fitted on dev (200 triples), scored on test (400 triples)."
_EPSILONS = (0, 0.005, 0.01, 0.02, 0.05, 0.1)


def run(bench: Bench, design: Design) -> list[Exhibit]:
    scale = "on the paper's scale of weighted cosines. The paper uses 0.01 and reports no sweep"
    return [
        *(_ladder(bench, design, epochs) for epochs in PUBLISHED_LADDER),
        _epochs(bench, design),
        epsilon_sweep("duluth_epsilon", "Duluth: the tie-break's epsilon", scale, bench, design, _EPSILONS),
    ]


def _ladder(bench: Bench, design: Design, epochs: int) -> Exhibit:
    equal, trained = with_epochs(design, 0), with_epochs(design, epochs)
    rungs = {
        "theme only": bench.verdicts(equal.without(*design.features.keys() - {"theme"})),
        "plus components": bench.verdicts(equal),
        "plus ranker": bench.verdicts(trained),
        "plus cross-encoder": bench.verdicts(trained, design.tiebreak.epsilon),
    }
    points = {name: bench.measure(verdicts) for name, verdicts in rungs.items()}
    published = PUBLISHED_LADDER[epochs]
    rows = [[name, *accuracy_cells(points[name]), p] for name, p in zip(points, published, strict=True)]
    return Exhibit(
        f"duluth_ladder_{epochs}",
        f"Duluth: ablation at {epochs} epochs",
        f"{bench.caption} {_SOURCE}",
        Table([("System", "text"), *ACCURACY, _PUBLISHED], rows),
        figures.intervals(points, published),
    )


def _epochs(bench: Bench, design: Design) -> Exhibit:
    points = [
        bench.measure(bench.verdicts(with_epochs(design, epochs), design.tiebreak.epsilon))
        for epochs in PUBLISHED_EPOCHS
    ]
    rows = [
        [epochs, round(point["accuracy"] * point["n"]), *accuracy_cells(point), published]
        for (epochs, published), point in zip(PUBLISHED_EPOCHS.items(), points, strict=True)
    ]
    return Exhibit(
        "duluth_epochs",
        "Duluth: accuracy by epochs",
        f"The full system. {bench.caption} {_SOURCE}",
        Table([("Epochs", "count"), ("Correct", "count"), *ACCURACY, _PUBLISHED], rows),
        figures.curve(list(PUBLISHED_EPOCHS), points, "Epochs", ("published", [*PUBLISHED_EPOCHS.values()])),
    )

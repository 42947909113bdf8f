"""The triples that `evaluate`, `reproduce` and `benchmark` read."""

from collections.abc import Sequence

from narsim.cli.parts import Encoding
from narsim.evaluation.labelled import LabelledSet
from narsim.evaluation.names import short_name


def labelled_set(settings: Encoding, sources: Sequence[str]) -> LabelledSet:
    triples = [triple for source in sources for triple in settings.triples(source, labelled=True)]
    return LabelledSet(" + ".join(map(short_name, sources)), triples)

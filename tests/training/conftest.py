import pytest

from narsim import TripleDataModule
from tests.support import column, scored_rows


@pytest.fixture
def weak():
    """Makes data with one weak feature and one useless one, which needs no model."""

    def make(rows=None, **settings):
        features = {"story": None, "alignment": None, "length": None} | settings.pop("features", {})
        features = {"cosine": column("cosine", prior=1), "noise": column("noise")} | features
        return TripleDataModule(rows or scored_rows(), experiment="fast-1.0", features=features, **settings)

    return make

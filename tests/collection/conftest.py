from dataclasses import replace

import pytest

from narsim import CardSettings, NarSim
from narsim.features.tags import Motifs
from narsim.model.ranker import Term
from tests.support import CARDS


@pytest.fixture(scope="module")
def carded(small):
    """It compares the motifs on the cards of `CARDS`, and has no scale."""
    checkpoint = replace(
        NarSim.load(small).checkpoint,
        features={"motifs": Motifs(centred=False)},
        states={"motifs": {}},
        ranker={"motifs": Term(1, 1)},
        unrelated={},
    )
    cards = CardSettings(file=[{"text": text} | card for text, card in CARDS.items()])
    return NarSim(checkpoint, NarSim.load(small).encoders, cards=cards)

import pytest

from narsim.cards.supply import CardSettings, CardSupply
from narsim.encoders.settings import Compute
from narsim.llm.cost import Usage
from narsim.llm.settings import LLMSettings
from tests.servers import ScriptedServer
from tests.support import card_for


@pytest.fixture
def server():
    with ScriptedServer(lambda call: card_for(call.story or "The parts together.")) as running:
        yield running


@pytest.fixture
def make_supply(server, tmp_path):
    """Takes the settings of the cards and of the LLM by name."""

    def make(cache_dir=tmp_path, **settings):
        own = {name: settings.pop(name) for name in CardSettings.__annotations__ if name in settings}
        reach = {} if "backend" in settings else {"base_url": server.url, "backoff": 0}
        return CardSupply(CardSettings(**own), LLMSettings(**reach | settings), cache_dir, Compute(), Usage())

    return make

from dataclasses import fields

import pytest

from narsim.data.triple import Triple
from narsim.judge.judge import Judge
from narsim.judge.settings import CascadeSettings, JudgeSettings
from tests.servers import ScriptedServer


@pytest.fixture(autouse=True)
def no_real_account(monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def server():
    """A fair judge, until a test changes `answer`: it picks the candidate that says "close"."""
    with ScriptedServer(lambda call: "close" in call.first) as running:
        yield running


@pytest.fixture
def make_judge(server, tmp_path):
    """Takes the settings of both kinds by name. Early stopping is off unless asked for."""

    def make(cache_dir=tmp_path, **settings):
        cascade = {f.name: settings.pop(f.name) for f in fields(CascadeSettings) if f.name in settings}
        judge = JudgeSettings(**{"base_url": server.url, "backoff": 0} | settings)
        return Judge(judge, CascadeSettings(**{"early_stop": False} | cascade), cache_dir)

    return make


@pytest.fixture
def triples():
    """A is closer in the even ones."""
    rows = [
        Triple(f"Tale {n}.", f"A close {n}.", f"A far {n}.", True, origin=f"in, line {n + 1}")
        for n in range(40)
    ]
    return [row.swapped() if n % 2 else row for n, row in enumerate(rows)]

"""A NarSim in a process pool."""

import pickle
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pytest

from narsim import JudgeSettings, NarSim
from tests.servers import ScriptedServer


@pytest.fixture(scope="module")
def pool():
    with ProcessPoolExecutor(2, mp_context=get_context("spawn")) as pool:
        yield pool


def test_a_model_that_has_run_works_in_a_pool(pool, small, example, tmp_path):
    model, batches = NarSim.load(small, cache_dir=tmp_path), [example[:1], example[1:2]]
    model.compare("A king dies.", "A queen dies.", "It rains.")
    found = [verdict.score for [verdict] in pool.map(model.predict, batches)]
    assert found == pytest.approx(
        [verdict.score for verdict in NarSim.load(small).predict(example[:2])], abs=0.01
    )


def test_a_judge_works_in_a_pool_and_its_answers_are_bought_once(pool, small, example, tmp_path, caplog):
    with ScriptedServer(lambda call: len(call.first) < len(call.second)) as server:
        judge = JudgeSettings(base_url=server.url, model="scripted", max_calls=100)
        model = NarSim.load(small, cache_dir=tmp_path, judge=judge)
        model.predict(example[:1])
        found = [verdict for [verdict] in pool.map(model.predict, [example[:1], example[1:2]])]
        calls = len(server.requests)
        assert {verdict.decided_by for verdict in found} == {"cascade"}
        assert pickle.loads(pickle.dumps(model)).predict(example[:2]) == found
        assert len(server.requests) == calls
    assert "max_calls limits each copy" in caplog.text

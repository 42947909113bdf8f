import numpy as np
import pytest

from narsim import JudgeSettings, NarSim, NarSimError, train
from tests.servers import ScriptedServer
from tests.support import MINILM, read_rows, write_rows


@pytest.fixture(scope="module")
def other(home, example, tmp_path_factory):
    """It shares the names `story` and `length` with `small`, and has other means and weights."""
    features = {"alignment": None, "plain": {"kind": "story", "masked": False, "prior": 1}}
    settings = {"experiment": "fast-1.0", "encoder": {"name": MINILM}, "features": features}
    return train(
        example[:8], tmp_path_factory.mktemp("other"), ranker={"epochs": 1}, **settings
    ).checkpoint.folder


def test_log_odds_and_contributions_are_the_means(narsim, small, other, few):
    narsim("predict", f"input={few}", f"checkpoint=[{small},{other}]", "details=why.jsonl", "report=why.html")
    members = [NarSim.load(folder).predict(few) for folder in (small, other)]
    for row, one, two in zip(read_rows("why.jsonl"), *members, strict=True):
        names = one.contributions | two.contributions
        mean = {name: (one.contributions.get(name, 0) + two.contributions.get(name, 0)) / 2 for name in names}
        assert row["contributions"] == pytest.approx(mean)
        assert row["probability"] == pytest.approx(1 / (1 + np.exp(-(one.score + two.score) / 2)))
        assert one.score != two.score


def test_search_and_evaluation_take_an_ensemble(narsim, small, other, few, example):
    write_rows("stories.jsonl", [{"text": example[1].a}])
    both, *members = (
        NarSim.load(folders).search("stories.jsonl", example[1].anchor)[0]
        for folders in ([small, other], small, other)
    )
    assert both.score == pytest.approx(np.mean([hit.score for hit in members]))
    assert both.contributions.keys() == members[0].contributions.keys() | members[1].contributions.keys()
    out = narsim(
        "evaluate", f"input={few}", f"checkpoint=[{small},{other}]", "baselines=[]", "output=out"
    ).out
    assert f"{small.name} + {other.name}" in out and "without length " in out


def test_a_member_without_vote_weights_adds_its_own_score(small, example, tmp_path):
    closer = {triple.a if triple.label else triple.b for triple in example}
    with ScriptedServer(lambda call: call.first in closer) as server:
        judge = JudgeSettings(base_url=server.url, model="oracle", mode="logprobs")
        fused = train(example[:8], tmp_path, experiment="fast-1.0", encoder={"name": MINILM}, judge=judge)
        both, one = (
            model.predict(example[:1])[0] for model in (NarSim.load([small, tmp_path], judge=judge), fused)
        )
    assert both.score == pytest.approx((one.score + NarSim.load(small).predict(example[:1])[0].score) / 2)
    assert both.contributions["vote_forward"] == pytest.approx(one.contributions["vote_forward"] / 2)
    assert one.contributions["vote_forward"]


@pytest.mark.parametrize("names", [[], ["fast", "none"]])
def test_an_ensemble_needs_trained_members(names):
    with pytest.raises(NarSimError, match="trained checkpoints"):
        NarSim.load(names)

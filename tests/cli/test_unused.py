"""A setting either takes effect or says that it does not."""

import pytest

from narsim import CascadeSettings, JudgeSettings, NarSim
from tests.servers import ScriptedServer
from tests.support import MINILM


@pytest.mark.parametrize(
    ("setting", "warning"),
    [
        ("judge.base_url=http://127.0.0.1:9/v1", "judge.base_url has no effect without cascade.enabled=true"),
        ("cascade.below=0.7", "cascade.below has no effect without cascade.enabled=true"),
        ("tiebreak.epsilon=0.5", "tiebreak.epsilon has no effect without tiebreak.enabled=true"),
        ("features=fast", "features=fast has no effect in `narsim predict`"),
        ("columns.text=plot", "columns.text has no effect"),
        ("columns.label=answer", "columns.label has no effect"),
        ("experiment=fast", None),
        ("runtime=local", None),
    ],
)
def test_in_prediction(narsim, small, few, setting, warning):
    error = narsim("predict", f"input={few}", setting, f"checkpoint={small}").err
    assert warning in error if warning else "effect" not in error


@pytest.mark.parametrize(
    ("settings", "warning"),
    [
        (["judge.model=other"], "judge.model has no effect"),
        (["trainer.patience=9"], "trainer.patience has no effect"),
        (["tiebreak.epsilon=0.5"], "tiebreak.epsilon has no effect"),
        (["cross_encoder.name=other"], "cross_encoder.* has no effect"),
        (["~features.story", "~features.alignment"], "encoder.* has no effect"),
        (["columns.a=first"], "columns.a has no effect on example"),
        ([], None),
    ],
)
def test_in_training(narsim, settings, warning):
    common = ["data.train=example", "experiment=fast-1.0", f"encoder.name={MINILM}", "dry_run=true"]
    error = narsim("train", *common, *settings).err
    assert warning in error if warning else "effect" not in error


def test_a_judge_passed_in_python_is_asked_unless_it_is_turned_off(small, example, caplog):
    with ScriptedServer() as server:
        judge = JudgeSettings(base_url=server.url, mode="logprobs")
        on, off = (
            NarSim.load(small, judge=judge, cascade=cascade).predict(example[:1])[0]
            for cascade in (CascadeSettings(below=1), CascadeSettings(enabled=False))
        )
    assert (on.decided_by, off.decided_by, len(server.requests)) == ("cascade", "ranker", 2)
    assert "judge.base_url, judge.mode have no effect" in caplog.text


def test_a_prediction_says_what_each_stage_decided(narsim, small, few):
    gaps = sorted(abs(verdict.score) for verdict in NarSim.load(small).predict(few))
    tiebreak = ["tiebreak.enabled=true", f"tiebreak.epsilon={(gaps[0] + gaps[1]) / 2}"]
    error = narsim("predict", f"input={few}", f"checkpoint={small}", *tiebreak).err
    assert "Decided by the ranker: 3, the judge: 0, the tie-break: 1." in error

import shutil
from pathlib import Path

import pytest
from lightning import Callback

from narsim import JudgeSettings, NarSimError, train
from tests.servers import ScriptedServer
from tests.support import column, manifest, scored_rows, weights
from tests.test_release_1_0 import RELEASE, RUN


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


class Fail(Callback):
    """In the middle of the third epoch."""

    def on_train_batch_start(self, trainer, module, batch, index):
        if (trainer.current_epoch, index) == (2, 3):
            raise OSError("the power went")


def epochs(count, **more):
    return {"epochs": count} | more


def test_an_interrupted_run_resumes_to_the_weights_of_a_whole_one(weak, caplog):
    with pytest.raises(OSError, match="power"):
        train(weak(ranker=epochs(5)), "cut", callbacks=[Fail()])
    assert "resume=cut/last.ckpt" in caplog.text
    train(weak(ranker=epochs(5)), "cut", resume="cut/last.ckpt")
    train(weak(ranker=epochs(5)), "whole")
    assert weights("cut") == weights("whole")
    assert manifest("cut")["metrics"] == manifest("whole")["metrics"]


def test_a_failed_run_leaves_the_earlier_one_whole(weak, caplog):
    train(weak(ranker=epochs(1)), "out")
    before = {path: path.read_bytes() for path in Path("out").glob("*.*")}
    with pytest.raises(OSError, match="power"):
        train(weak(ranker=epochs(5)), "out", callbacks=[Fail()])
    assert {path: path.read_bytes() for path in before} == before
    assert "resume=out/unfinished.ckpt" in caplog.text
    train(weak(ranker=epochs(5)), "out", resume="out/unfinished.ckpt")
    assert [path.name for path in Path("out").glob("*.ckpt")] == ["last.ckpt"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"rows": scored_rows(199)}, r"on other data \(200 triples"),
        ({"rows": scored_rows(seed=5)}, "other settings, models or scores for the feature cosine"),
        ({"features": {"noise": None, "mine": column("noise")}}, r"with other features \(cosine, noise\)"),
        ({"features": {"noise": column("cosine")}}, "for the feature noise"),
        ({"ranker": epochs(1)}, "current_epoch=2"),
    ],
)
def test_another_run_is_refused(weak, change, message):
    train(weak(ranker=epochs(2)), "half")
    with pytest.raises(NarSimError, match=message):
        train(weak(**change), "out", resume="half/last.ckpt")
    assert not Path("out/checkpoint.json").exists()


def test_a_setting_that_cannot_change_is_kept_and_named(weak, caplog):
    train(weak(ranker=epochs(2)), "half")
    changed = weak(ranker=epochs(4, learning_rate=0.5, scaling="shared"), trainer={"folds": 3})
    train(changed, "resumed", resume="half/last.ckpt")
    train(weak(ranker=epochs(4)), "whole")
    for kept in (
        "learning_rate cannot change in a resumed run, so it stays 0.05",
        "stays each",
        "folds cannot",
    ):
        assert kept in caplog.text
    assert manifest("resumed") == manifest("whole")
    train(weak(ranker=epochs(4, l2=1000)), "pulled", resume="half/last.ckpt")
    assert abs(weights("pulled")["cosine"] - 1) < abs(weights("whole")["cosine"] - 1) / 2  # 1 is its start


def test_a_finished_run_says_that_no_epoch_is_left(weak, caplog):
    train(weak(ranker=epochs(2)), "half")
    train(weak(ranker=epochs(2)), "same", resume="half/last.ckpt")
    assert "already has 2 epochs" in caplog.text
    assert weights("same") == weights("half")


def test_vote_weights_resume_too(weak):
    with ScriptedServer(
        lambda call: call.first.startswith("One") == (int(call.anchor[7:-1]) % 2 == 0)
    ) as server:

        def run(output, count, resume=None, model="oracle"):
            judge = JudgeSettings(base_url=server.url, model=model, mode="logprobs")
            train(weak(scored_rows(20), ranker=epochs(count), judge=judge), output, resume=resume)
            return manifest(output)["fusion"]

        assert run("half", 2) != run("resumed", 4, "half/last.ckpt") == run("whole", 4)
        with pytest.raises(NarSimError, match="with another judge"):
            run("other", 4, "half/last.ckpt", model="other")


def test_a_released_run_is_checked_against_its_folder(narsim):
    shutil.copytree(RELEASE / "run", "run")
    renamed = ["features.length=null", "features.mine={kind:length}", "resume=run/last.ckpt"]
    assert "with other features" in narsim("train", *RUN, *renamed, fails=True).err
    Path("run/checkpoint.json").unlink()
    assert "cannot be checked" in narsim("train", *RUN, "resume=run/last.ckpt").err
    assert "another number" in narsim("train", *RUN, "~features.length", renamed[-1], fails=True).err


def test_a_released_run_with_a_judge_gets_all_its_vote_weights(narsim):
    with ScriptedServer(lambda call: len(call.first) < len(call.second)) as server:
        common = [
            *RUN,
            "ranker.epochs=3",
            "cascade.enabled=true",
            "judge.mode=logprobs",
            f"judge.base_url={server.url}",
        ]
        result = narsim("train", *common, f"resume={RELEASE}/run/last.ckpt", "output=resumed")
        narsim("train", *common, "experiment=fast-1.0", "output=whole")
    assert "starts again" in result.err
    assert manifest("resumed")["fusion"] == manifest("whole")["fusion"]

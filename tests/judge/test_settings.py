import pickle
from dataclasses import asdict, fields

import pytest

from narsim.errors import NarSimError
from narsim.judge.judge import Judge, Usage
from narsim.judge.settings import CascadeSettings, JudgeSettings
from narsim.validation import build


@pytest.mark.parametrize(
    ("name", "value"),
    [("below", 0.2), ("below", "high"), ("votes", 0), ("votes", 2.5), ("votes", True), ("extra_votes", -1),
     ("temperature", float("nan")), ("extra_temperature", 3), ("enabled", "yes"), ("orders", 3)],
)  # fmt: skip
def test_a_bad_cascade_setting_is_named(name, value):
    with pytest.raises(NarSimError, match=f"cascade.{name} must be"):
        CascadeSettings(**{name: value})


@pytest.mark.parametrize(
    ("name", "value"),
    [("backend", "x"), ("mode", "x"), ("prompt", "x"), ("model", ""), ("max_calls", -1), ("concurrency", 0),
     ("retries", -1), ("timeout", 0), ("max_tokens", 0), ("base_url", "localhost:8000"), ("base_url", 8000),
     ("base_url", "http://u:secret/x@127.0.0.1/v1"), ("base_url", "http://u:12/secret@127.0.0.1/v1"),
     ("api_key_env", "sk-secret"), ("backend", "sk-secret"), ("omit", ["secret"]), ("batch_dir", 3)],
)  # fmt: skip
def test_a_bad_judge_setting_is_named_and_no_secret_shown(name, value):
    with pytest.raises(NarSimError, match=f"judge.{name}") as caught:
        JudgeSettings(**{name: value})
    assert "secret" not in str(caught.value)


def test_the_endpoint_holds_no_credentials(monkeypatch):
    url = "http://me:secret@LOCALHOST:8000/v1/?key=secret"
    assert "secret" not in repr(JudgeSettings(base_url=url))
    assert JudgeSettings(base_url=url).endpoint == "http://localhost:8000/v1"
    monkeypatch.setenv("OPENAI_BASE_URL", url)
    assert JudgeSettings().endpoint == "http://localhost:8000/v1"


def test_new_fields_come_last():
    names = [field.name for field in fields(JudgeSettings)]
    assert names[:6] == ["backend", "model", "base_url", "mode", "prompt", "max_calls"]
    assert names[-4:] == ["offline", "batch_dir", "omit", "prompt_text"]


def test_given_names_what_was_passed_even_at_its_default():
    assert JudgeSettings("openai", "m", mode="votes").given == {"backend", "model", "mode"}
    built = build(CascadeSettings, {"votes": "3", "enabled": "true"})
    assert (built, built.given) == (CascadeSettings(enabled=True), {"votes", "enabled"})
    assert pickle.loads(pickle.dumps(built)).given == built.given
    assert "given" not in asdict(built)


def test_defaults_fill_only_what_was_not_given():
    filled = CascadeSettings(votes=3).with_defaults(votes=5, extra_votes=1)
    assert (filled.votes, filled.extra_votes, filled.given) == (3, 1, {"votes"})


@pytest.mark.parametrize(
    ("settings", "warning"),
    [
        ({"mode": "graded", "votes": 5}, "judge.mode=graded: cascade.votes"),
        ({"mode": "logprobs", "extra_votes": 0}, "judge.mode=logprobs: cascade.extra_votes"),
        ({"mode": "aspects", "votes": 5, "extra_votes": 0}, "judge.mode=aspects: cascade.extra_votes"),
        ({"orders": 1}, "judge.mode=votes: cascade.orders"),
        ({"revision": "v2", "batch_dir": "b"}, "judge.backend=openai: judge.revision, judge.batch_dir"),
        ({"backend": "batch", "batch_dir": "b"}, "judge.backend=batch: judge.base_url, judge.backoff"),
        ({"mode": "logprobs", "max_tokens": 9}, "judge.mode=logprobs: judge.max_tokens"),
        ({"mode": "graded", "votes": 3, "orders": 1, "omit": "seed"}, None),
    ],
)  # fmt: skip
def test_a_setting_without_effect_warns(make_judge, caplog, settings, warning):
    make_judge(**settings)
    assert caplog.messages == ([f"No effect with {warning}."] if warning else [])


def test_the_judges_of_one_run_warn_once(tmp_path, caplog):
    usage = Usage()
    for prompt in ("cicl26", "naive"):
        Judge(JudgeSettings(prompt=prompt, batch_dir="b"), CascadeSettings(), tmp_path, usage=usage)
    assert len(caplog.messages) == 1

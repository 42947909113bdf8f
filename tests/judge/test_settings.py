import pytest

from narsim.errors import NarSimError
from narsim.judge.settings import CascadeSettings, JudgeSettings


@pytest.mark.parametrize(
    ("name", "value"),
    [("below", 0.2), ("below", "high"), ("votes", 0), ("votes", 2.5), ("votes", True), ("extra_votes", -1),
     ("temperature", float("nan")), ("extra_temperature", 3), ("enabled", "yes")],
)  # fmt: skip
def test_a_bad_cascade_setting_is_named(name, value):
    with pytest.raises(NarSimError, match=f"cascade.{name} must be"):
        CascadeSettings(**{name: value})


@pytest.mark.parametrize(
    ("name", "value"),
    [("backend", "x"), ("mode", "x"), ("prompt", "x"), ("model", ""), ("max_calls", -1), ("concurrency", 0),
     ("retries", -1), ("timeout", 0), ("max_tokens", 0), ("base_url", "localhost:8000"), ("base_url", 8000),
     ("base_url", "http://u:secret/x@127.0.0.1/v1"), ("base_url", "http://u:12/secret@127.0.0.1/v1"),
     ("api_key_env", "sk-secret")],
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

import sys

import pytest

from narsim.errors import NarSimError
from narsim.text import spacy_model


@pytest.fixture
def bare(monkeypatch, tmp_path):
    """No installed model, no cached one, and a spaCy download that fails."""
    monkeypatch.setenv("NARSIM_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(spacy_model.importlib.util, "find_spec", lambda name: None)
    monkeypatch.setattr(sys, "executable", "/bin/false")


def test_with_no_source_the_error_gives_the_command(bare):
    with pytest.raises(NarSimError, match="-m spacy download en_core_web_sm"):
        spacy_model.model_folder()


def test_conda_forge_is_the_second_source_and_is_asked_once(bare, tmp_path):
    conda = tmp_path / "conda"
    conda.write_text(
        f'#!/bin/sh\necho "$@" >> {tmp_path}/calls\nmodel="$5/en_core_web_sm/en_core_web_sm-3.8.0"\n'
        '/bin/mkdir -p "$model" && : > "$model/config.cfg"\n'
    )
    conda.chmod(0o755)
    assert (spacy_model.model_folder() / "config.cfg").is_file()
    spacy_model.model_folder()
    (call,) = (tmp_path / "calls").read_text().splitlines()
    assert "--override-channels -c conda-forge" in call

import os
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from narsim.cli.main import main
from narsim.data.bundled import BUNDLED
from narsim.data.readers import TripleFile
from narsim.encoders.encoders import Encoders
from narsim.paths import cache_folder, user_cache
from tests.support import MINILM, write_triples

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def home(tmp_path_factory):
    """A user cache of the tests' own. It shares only converted models with the real one."""
    models = user_cache() / "models"
    models.mkdir(parents=True, exist_ok=True)
    folder = tmp_path_factory.mktemp("home")
    (folder / "models").symlink_to(models)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NARSIM_HOME", str(folder))
        patch.setenv("NARSIM_DATA_URL", "offline")  # no test may reach for the organisers' server
        patch.setenv("WANDB_MODE", "offline")
        patch.setenv("WANDB_ERROR_REPORTING", "false")
        if os.environ.get("NARSIM_DATA_DIR"):
            patch.setenv("NARSIM_DATA_DIR", str(Path(os.environ["NARSIM_DATA_DIR"]).resolve()))
        yield folder


@dataclass
class Result:
    out: str
    err: str
    failed: bool


@pytest.fixture
def narsim(capfd, tmp_path, monkeypatch):
    """Runs a command in this process, in an empty folder. It must succeed unless `fails=True`."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, fails=False):
        capfd.readouterr()
        message = ""
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as exit_:
            message = str(exit_.code)
        out, err = capfd.readouterr()
        assert bool(message) == fails, message or out
        return Result(out, err + message, bool(message))

    return run


@pytest.fixture(scope="session")
def example():
    return list(TripleFile(BUNDLED["example"], labelled=True))


@pytest.fixture(scope="session")
def few(example, tmp_path_factory):
    """A file of four labelled triples."""
    return write_triples(tmp_path_factory.mktemp("data") / "few.jsonl", example[:4])


@pytest.fixture(scope="session")
def encoders(home):
    return Encoders(cache_folder(None))


@pytest.fixture(scope="session")
def small(home, tmp_path_factory):
    """The folder of a checkpoint with the default features, trained with plain MiniLM on the example."""
    folder = tmp_path_factory.mktemp("small")
    held = ["ranker.l2=100", "features.outcome.prior=1"]  # so that several features keep a weight
    held += ["features.sentences.encoder=null", "features.sentences.pooled=false"]
    held += ["features.sentences.prior=1", "features.story.prior=1", "encoder.adapter=null"]
    main(["train", "data.train=example", f"encoder.name={MINILM}", f"output={folder}", *held])
    return folder

import io
import re
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

from narsim import NarSim
from narsim.encoders import bi
from narsim.encoders.cache import VectorCache
from narsim.encoders.encoders import Encoders
from tests.support import ROOT, write_rows

DIES_AFTER_ITS_FIRST_WRITE = """
import itertools, os, signal, sys
from narsim.cli.main import main
from narsim.encoders import bi

def read(network, texts, read=bi.read, numbers=itertools.count()):
    for result in read(network, texts):
        if next(numbers) == 35:
            os.kill(os.getpid(), signal.SIGKILL)
        yield result

bi.read = read
main(sys.argv[1:])
"""


@pytest.fixture
def stories(example):
    return [story for triple in example[:2] for story in triple.stories]


@pytest.fixture
def tiny(narsim):
    """Forty one-line stories, which are quick to encode with a cold cache."""
    people = ["king", "nurse", "thief", "widow", "sailor", "child", "judge", "monk"]
    fates = ["marries", "drowns", "escapes", "lies", "returns"]
    texts = [f"A {person} {fate}." for person in people for fate in fates]
    write_rows("tiny.jsonl", [{"text": text} for text in texts])
    return texts


def test_rows_follow_the_input_whatever_the_batches(narsim, small, stories, monkeypatch):
    write_rows("stories.jsonl", [{"text": story} for story in [*stories, stories[0]]])
    monkeypatch.setattr(Encoders, "batch_size", 3)
    result = narsim("embed", "input=stories.jsonl", "output=track_b.npy", f"checkpoint={small}")
    vectors, model = np.load("track_b.npy"), NarSim.load(small)
    assert (result.out, vectors.dtype) == ("", np.float32)
    np.testing.assert_array_equal(vectors, [model.embed([story])[0] for story in [*stories, stories[0]]])
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)


def test_a_zip_keeps_its_track_a(narsim, small, few, stories):
    write_rows("stories.jsonl", [{"text": story} for story in stories])
    narsim("predict", f"input={few}", "output=submission.zip", f"checkpoint={small}")
    answers = zipfile.Path("submission.zip", "track_a.jsonl").read_bytes()
    narsim("embed", "input=stories.jsonl", "output=submission.zip", f"checkpoint={small}")
    with zipfile.ZipFile("submission.zip") as archive:
        assert archive.read("track_a.jsonl") == answers
        assert len(np.load(io.BytesIO(archive.read("track_b.npy")))) == len(stories)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["input=bad.jsonl"], r"bad.jsonl, line 2: the story is empty"),
        (["output=tiny.jsonl"], "would overwrite the input"),
        (["output=vectors.csv"], r"name a \.npy or \.zip"),
        (["checkpoint=none"], "cannot embed"),
    ],
)
def test_faults_leave_no_output(narsim, small, tiny, settings, message):
    write_rows("bad.jsonl", [{"text": "A king falls."}, {"text": " "}])
    result = narsim(
        "embed", "input=tiny.jsonl", "output=out.npy", f"checkpoint={small}", *settings, fails=True
    )
    assert re.search(message, result.err)
    assert {path.name for path in Path().iterdir()} == {"tiny.jsonl", "bad.jsonl"}


@pytest.mark.parametrize(
    "command",
    [["embed", "input=tiny.jsonl"], ["search", "corpus=tiny.jsonl", "query=A king marries."]],
    ids=["embed", "search"],
)
def test_a_killed_run_resumes_from_the_cache(narsim, small, tiny, command, monkeypatch):
    command = [*command, "output=out", f"checkpoint={small}", "cache.dir=cold"]
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    killed = subprocess.run([sys.executable, "-c", DIES_AFTER_ITS_FIRST_WRITE, *command])
    assert killed.returncode == -signal.SIGKILL
    assert not Path("out").exists()
    stored, encoded, read = VectorCache(Path("cold")).count(), [], bi.read
    assert stored >= 32

    monkeypatch.setattr(bi, "read", lambda network, texts: encoded.extend(texts) or read(network, texts))
    narsim(*command)
    assert 0 < len(encoded) <= len(tiny) - 32
    assert Path("out").exists()


def test_processes_share_one_cache_and_one_index(narsim, small, tiny, monkeypatch):
    shared = [sys.executable, "-m", "narsim"], [f"checkpoint={small}", "cache.dir=cold"]
    search = ["search", "corpus=tiny.jsonl", "query=A king marries.", "k=1"]
    commands = [["embed", "input=tiny.jsonl", "output=out.npy"], search, search]
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    processes = [subprocess.Popen([*shared[0], *command, *shared[1]], **pipes) for command in commands]
    outs, errs = zip(*(process.communicate() for process in processes), strict=True)
    assert [process.returncode for process in processes] == [0, 0, 0], errs
    assert all("tiny.jsonl, line 1 " in out for out in outs[1:])
    assert "".join(errs).count("Indexing the 40 stories") == 1
    np.testing.assert_allclose(np.load("out.npy"), NarSim.load(small).embed(tiny), atol=3e-3)

    monkeypatch.setattr(Encoders, "_load", lambda *_: pytest.fail("a model was loaded"))
    narsim("embed", "input=tiny.jsonl", "output=again.npy", *shared[1])


def test_a_split_stands_for_its_track_b_file(narsim, small, monkeypatch):
    Path("data/test").mkdir(parents=True)
    monkeypatch.setenv("NARSIM_DATA_DIR", "data")
    stories = ["A king falls.", "A dog waits."]
    track_b = write_rows("data/test/test_track_b.jsonl", [{"text": story} for story in stories])
    narsim("embed", "input=test", "output=b.npy", f"checkpoint={small}")
    assert np.array_equal(np.load("b.npy"), NarSim.load(small).embed(stories))
    assert "overwrite the input" in narsim("describe", "input=test", f"output={track_b}", fails=True).err

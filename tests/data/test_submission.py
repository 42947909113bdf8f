import zipfile
from pathlib import Path

import numpy as np
import pytest

from narsim.data.submission import submission, vector_file
from narsim.errors import NarSimError
from tests.outputs import folder, little_room, untouched  # noqa: F401

ANSWERS = b'{"text_a_is_closer": true}\n{"text_a_is_closer": false}\n'
VECTORS = np.arange(36.0).reshape(3, 12)


def submit(path, track_b=None):
    with submission(path, track_b) as write:
        write(np.True_)
        write(False)


def embed(path, vectors=VECTORS, rows=3):
    with vector_file(path, rows) as write:
        write(vectors[:2])
        write(np.asfortranarray(vectors[2:]))


@pytest.mark.parametrize("path", ["old", "new/er/out.zip", "-"])
def test_an_interruption_leaves_no_trace(path, capfd):
    with pytest.raises(KeyboardInterrupt), submission(path) as write:
        for _ in range(1000):
            write(True)
        raise KeyboardInterrupt
    assert untouched() and capfd.readouterr() == ("", "")


@pytest.mark.parametrize("path", ["out.zip", "out.npy", "-"])
@pytest.mark.parametrize("width", [12, 8000])
def test_running_out_of_room_leaves_no_trace(path, width):
    with pytest.raises(NarSimError, match="cannot be written"), little_room():
        embed(path, np.random.default_rng(0).random((3, width)))
    assert untouched()


def test_both_orders_give_the_same_submission():
    embed("b.npy")
    assert np.load("b.npy").dtype == np.float32 and np.array_equal(np.load("b.npy"), VECTORS)
    submit("one.zip", Path("~/b.npy"))
    submit("two.ZIP")
    embed("two.ZIP", -VECTORS)
    embed("two.ZIP")
    assert Path("one.zip").read_bytes() == Path("two.ZIP").read_bytes()
    with zipfile.ZipFile("one.zip") as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    assert members == {"track_a.jsonl": ANSWERS, "track_b.npy": Path("b.npy").read_bytes()}


def test_replacing_a_zip_says_that_its_vectors_are_gone(caplog):
    embed("out.zip")
    submit("out.zip")
    assert "no longer holds" in caplog.text


@pytest.mark.parametrize(
    "vectors", [np.ones((2, 9)), np.ones((2, 8193)), np.ones(12), VECTORS * np.nan, VECTORS.astype(object)]
)
def test_track_b_is_checked_before_the_work(vectors):
    np.save("b.npy", vectors)
    with pytest.raises(NarSimError, match=r"b\.npy"), submission("out.zip", Path("b.npy")):
        pytest.fail("the work began")


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda: submit("out.csv"), "JSON lines"),
        (lambda: submit("out.jsonl", Path("old")), "only a .zip"),
        (lambda: submit("out.zip", Path("absent")), "no such file"),
        (lambda: embed("out.jsonl"), "NumPy array"),
        (lambda: embed("out.zip", VECTORS[:, :9]), "10 to 8,192"),
        (lambda: embed("old", VECTORS * np.nan), "not finite"),
        (lambda: embed("old", rows=4), "4 vectors, but got 3"),
    ],
)
def test_an_invalid_output_is_never_written(write, message):
    with pytest.raises((NarSimError, ValueError), match=message):
        write()
    assert untouched()

import errno
import io
import json
import os
import resource
import zipfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

from narsim.data.submission import submission, vector_file
from narsim.errors import NarSimError
from narsim.files.atomic import atomic_file, check_writable
from narsim.files.outputs import write_jsonl

ANSWERS = b'{"text_a_is_closer": true}\n{"text_a_is_closer": false}\n'
VECTORS = np.arange(36.0).reshape(3, 12)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    Path("old").write_bytes(b"old")


def untouched():
    return list(Path().iterdir()) == [Path("old")] and Path("old").read_bytes() == b"old"


def submit(path, track_b=None):
    with submission(path, track_b) as write:
        write(np.True_)
        write(False)


def embed(path, vectors=VECTORS, rows=3):
    with vector_file(path, rows) as write:
        write(vectors[:2])
        write(np.asfortranarray(vectors[2:]))


def test_good_outputs_pass_the_check_and_nothing_is_made():
    check_writable(["old", "~/new/er/out.zip", None, "-", "-", os.devnull, os.devnull], ["absent", None, "-"])
    assert untouched()


@pytest.mark.parametrize(
    ("outputs", "message"),
    [
        (["~/old"], "overwrite the input"),
        (["soft"], "overwrite the input"),
        (["hard"], "overwrite the input"),
        (["new", "./new"], "clashes"),
        (["new", "new/details"], "clashes"),
        (["."], "is a folder"),
        (["new/"], "is a folder"),
        (["old/new"], "cannot be written"),
        (["loop"], "cannot be written"),
        (["x" * 300], "cannot be written"),
    ],
)
def test_bad_outputs_are_refused(outputs, message):
    Path("soft").symlink_to("old")
    Path("hard").hardlink_to("old")
    Path("loop").symlink_to("loop")
    with pytest.raises(NarSimError, match=message):
        check_writable(outputs, ["old"])


@pytest.mark.parametrize(("output", "cause"), [("old", "read-only"), ("new/out", "Permission denied")])
def test_read_only_places_are_refused(monkeypatch, output, cause):
    def denied(**_):
        raise PermissionError(errno.EACCES, "Permission denied")

    # Simulated, as real permissions do not bind root, who often runs CI.
    monkeypatch.setattr(os, "access", lambda *_: False)
    monkeypatch.setattr("tempfile.TemporaryFile", denied)
    with pytest.raises(NarSimError, match=f"{output}: cannot be written: .*{cause}"):
        check_writable([output], [])


def test_links_and_permissions_are_as_with_a_plain_write():
    ordinary = Path("old").stat().st_mode
    Path("old").chmod(0o600)
    Path("link").symlink_to("old")
    for path in ["link", "~/new/é [1].jsonl"]:
        with atomic_file(path) as file:
            file.write(b"new")
    assert Path("old").read_bytes() == b"new" and Path("old").stat().st_mode & 0o777 == 0o600
    assert Path("new/é [1].jsonl").stat().st_mode == ordinary


@pytest.mark.parametrize("path", ["old", "new/er/out.zip", "-"])
def test_an_interruption_leaves_no_trace(path, capfd):
    with pytest.raises(KeyboardInterrupt), submission(path) as write:
        for _ in range(1000):
            write(True)
        raise KeyboardInterrupt
    assert untouched() and capfd.readouterr() == ("", "")


def test_standard_output_and_pipes(capfdbinary):
    submit("-")
    assert capfdbinary.readouterr().out == ANSWERS
    os.mkfifo("pipe")
    with os.fdopen(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        submit("pipe")
        assert reader.read() == ANSWERS and Path("pipe").is_fifo()


@contextmanager
def little_room():
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (50, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_a_failed_write_names_its_own_file():
    with (
        pytest.raises(NarSimError, match=r"^old: cannot be written"),
        little_room(),
        atomic_file("old") as file,
        atomic_file("other"),
    ):
        file.write(bytes(1_000_000))
    assert untouched()


@pytest.mark.parametrize("path", ["out.zip", "out.npy", "-"])
@pytest.mark.parametrize("width", [12, 8000])
def test_running_out_of_room_leaves_no_trace(path, width):
    with pytest.raises(NarSimError, match="cannot be written"), little_room():
        embed(path, np.random.default_rng(0).random((3, width)))
    assert untouched()


def test_a_full_disk(monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(NarSimError, match="old: cannot be written: the disk is full"):
        submit("old")
    assert untouched()


def test_a_json_line_is_one_line():
    file = io.BytesIO()
    write_jsonl(file, {"id": "é\u2028\n\ud800", "p": np.float32(0.5)})
    assert [json.loads(line) for line in file.getvalue().decode().splitlines()] == [
        {"id": "é\u2028\n\ud800", "p": 0.5}
    ]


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

import errno
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from narsim.errors import NarSimError
from narsim.files.atomic import atomic_file, check_writable
from narsim.files.outputs import write_jsonl
from tests.outputs import folder, little_room, untouched  # noqa: F401
from tests.support import ROOT


def write(path):
    with atomic_file(path) as file:
        file.write(b"new")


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


def test_standard_output_and_pipes(capfdbinary):
    write("-")
    assert capfdbinary.readouterr().out == b"new"
    os.mkfifo("pipe")
    with os.fdopen(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write("pipe")
        assert reader.read() == b"new" and Path("pipe").is_fifo()


def test_a_failed_write_names_its_own_file():
    with (
        pytest.raises(NarSimError, match=r"^old: cannot be written"),
        little_room(),
        atomic_file("old") as file,
        atomic_file("other"),
    ):
        file.write(bytes(1_000_000))
    assert untouched()


def test_a_full_disk(monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(NarSimError, match="old: cannot be written: the disk is full"):
        write("old")
    assert untouched()


def test_a_json_line_is_one_line():
    file = io.BytesIO()
    write_jsonl(file, {"id": "é\u2028\n\ud800", "p": np.float32(0.5)})
    assert [json.loads(line) for line in file.getvalue().decode().splitlines()] == [
        {"id": "é\u2028\n\ud800", "p": 0.5}
    ]


KILLED = """
import os, sys
from narsim.files.atomic import atomic_file
from narsim.files.source import Source
source = Source.open("-")
with atomic_file("old"), atomic_file("-"):
    os._exit(0)
"""


def test_the_next_run_removes_what_a_killed_run_left(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    environment = os.environ | {"TMPDIR": str(tmp_path), "PYTHONPATH": str(ROOT)}
    subprocess.run([sys.executable, "-c", KILLED], input=b"rows", env=environment, check=True)
    assert len(list(Path().glob(".narsim-*"))) == 3 and Path("old").read_bytes() == b"old"
    with atomic_file("other") as living:
        write("old")
        living.write(b"kept")
    assert {path.name: path.read_bytes() for path in Path().iterdir()} == {"old": b"new", "other": b"kept"}

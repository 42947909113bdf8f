"""The package as users install it. Its dependencies are borrowed from this environment, to save minutes."""

import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.support import ROOT, read_rows, write_triples


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def install(source, folder):
    venv.create(folder, symlinks=True)
    run(sys.executable, "-m", "pip", "--python", folder, "install", "--no-deps", source, cwd=folder)
    (packages,) = folder.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return folder / "bin/narsim"


def files(folder):
    return {path for path in folder.rglob("*") if path.is_file()}


def test_the_wheel_trains_and_predicts_outside_the_checkout(tmp_path, example):
    run(sys.executable, "-m", "build", "--outdir", tmp_path, ROOT, cwd=tmp_path)
    narsim = install(next(tmp_path.glob("*.whl")), tmp_path / "env")
    installed, work = files(tmp_path / "env"), tmp_path / "work"
    work.mkdir()
    write_triples(work / "in.jsonl", example[:2])
    where = run(narsim.with_name("python"), "-c", "import narsim; print(narsim.__file__)", cwd=work)
    assert Path(where.strip()).is_relative_to(tmp_path / "env")

    run(narsim, "train", "data.train=in.jsonl", "trainer=quick", cwd=work)
    run(narsim, "predict", "input=in.jsonl", "output=out.jsonl", "report=out.html", cwd=work)
    assert len(read_rows(work / "out.jsonl")) == 2
    assert len(run(narsim, "predict", "input=in.jsonl", "checkpoint=latest", cwd=work).splitlines()) == 2
    assert files(tmp_path / "env") == installed


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is not a git checkout")
def test_a_git_url_installs(tmp_path, example):
    narsim = install(f"git+{ROOT.as_uri()}", tmp_path / "env")
    write_triples(tmp_path / "in.jsonl", example[:2])
    assert len(run(narsim, "predict", "input=in.jsonl", cwd=tmp_path).splitlines()) == 2

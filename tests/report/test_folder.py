import os
import shutil

import pytest

from narsim.report import figures
from narsim.report.exhibits import Exhibit
from narsim.report.folder import ReportFolder
from narsim.report.leftovers import RECORD
from narsim.report.page import render_page
from narsim.report.tables import Table
from tests.support import ROOT

TABLE = Table([("Feature", "text")], [["theme"]])
NEW = {f"tables/new.{kind}" for kind in ("md", "csv", "tex")}


def write(folder, *exhibits):
    ReportFolder(str(folder), "metrics.json").write({}, render_page("", "", exhibits=exhibits), exhibits)


def after_a_new_run(folder):
    write(folder, Exhibit("new", "", "", TABLE))
    return {path.relative_to(folder).as_posix() for path in folder.glob("*/*")}


@pytest.fixture
def used(tmp_path):
    write(
        tmp_path, Exhibit("old", "", "", TABLE, figures.bars({"x": 1}, "")), Exhibit("plain", "", "", TABLE)
    )
    return tmp_path


@pytest.mark.parametrize("recorded", [True, False], ids=["with a record", "as release 1.0 left it"])
def test_only_narsims_own_files_go(used, recorded, caplog):
    users = {"tables/mine.csv", "tables/old.txt", "tables/weights.md", "figures/plain.svg"}
    for name in users:
        (used / name).write_text("mine")
        os.utime(used / name, (1, 1))
    edited, later = used / "tables/old.tex", (used / "report.html").stat().st_mtime + 60
    edited.write_text("edited for a paper")
    os.utime(edited, (later, later))
    if not recorded:
        (used / RECORD).unlink()
    assert after_a_new_run(used) == NEW | users | {"tables/old.tex"}
    assert "files of an earlier run: tables/old.tex." in caplog.text


@pytest.mark.parametrize("damage", [b"", b"[]", b"{}", b'{"sha256": 1}', b"\xff"])
def test_a_damaged_record_removes_nothing(used, damage):
    (used / RECORD).write_bytes(damage)
    assert len(after_a_new_run(used) - NEW) == 8


def test_a_record_of_format_1_is_understood(tmp_path):
    (tmp_path / "tables").mkdir()
    (tmp_path / "tables/old.csv").write_bytes(b"Feature\ntheme\n")
    shutil.copy(ROOT / "tests/fixtures/written-v1.json", tmp_path / RECORD)
    assert after_a_new_run(tmp_path) == NEW

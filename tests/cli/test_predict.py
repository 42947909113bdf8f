import json
import subprocess
import sys
import zipfile
from pathlib import Path

import pandas as pd
import pytest

from narsim import NarSim, to_frame
from narsim.data.readers import read_predictions
from narsim.encoders.encoders import Encoders
from tests.support import ROOT, read_rows, write_rows


def test_zip_jsonl_stdout_and_details_agree_in_input_order(narsim, small, example, monkeypatch):
    monkeypatch.setattr(Encoders, "batch_size", 7)
    common = ["predict", "input=example", f"checkpoint={small}"]
    assert narsim(*common, "output=s.zip", "details=why.jsonl").out == ""
    narsim(*common, "output=a.jsonl")
    verdicts = NarSim.load(small).predict(example)
    assert read_rows("a.jsonl") == [{"text_a_is_closer": verdict.text_a_is_closer} for verdict in verdicts]
    with zipfile.ZipFile("s.zip") as archive:
        assert archive.namelist() == ["track_a.jsonl"]
        assert archive.read("track_a.jsonl").decode() == Path("a.jsonl").read_text() == narsim(*common).out
    assert read_rows("why.jsonl") == [
        {"id": t.id} | v.details() for t, v in zip(example, verdicts, strict=True)
    ]
    keys = ["text_a_is_closer", "probability", "decided_by", "contributions", "aspects"]
    assert list(verdicts[0].details()) == keys


def test_the_tiebreak_is_switchable(narsim, small, few):
    for enabled, expected in [("true", "tiebreak"), ("false", "ranker")]:
        tiebreak = [f"tiebreak.enabled={enabled}", "tiebreak.epsilon=100"]
        narsim("predict", f"input={few}", f"checkpoint={small}", "details=why.jsonl", *tiebreak)
        assert {row["decided_by"] for row in read_rows("why.jsonl")} == {expected}


def test_other_column_names_and_odd_paths(narsim, small, few):
    rows = [{"x": row["anchor_text"], "y": row["text_a"], "z": row["text_b"]} for row in read_rows(few)]
    write_rows("é, a=b [1].jsonl", rows)
    named = ["input=./é, a=b [1].jsonl", "columns.anchor=x", "columns.a=y", "columns.b=z"]
    clean = narsim("predict", f"input={few}", f"checkpoint={small}").out
    assert narsim("predict", *named, f"checkpoint={small}").out == clean


def test_faults_come_before_any_model_and_leave_the_output_alone(narsim, few, monkeypatch):
    monkeypatch.setattr(Encoders, "read", lambda *_: pytest.fail("the heavy work began"))
    write_rows("bad.jsonl", [*read_rows(few), {"anchor_text": "x", "text_a": "", "text_b": "y"}])
    Path("out.jsonl").write_text("precious")
    for arguments, message in [
        (["input=bad.jsonl", "output=out.jsonl"], "bad.jsonl, line 5"),
        ([f"input={few}", f"output={few}"], "would overwrite the input"),
        ([f"input={few}", "output=out.jsonl/x.jsonl"], "cannot be written"),
        ([f"input={few}", "output=out.jsonl", "details=out.jsonl"], "clashes"),
        ([f"input={few}", "details=-"], "standard output"),
    ]:
        assert message in narsim("predict", *arguments, fails=True).err
    assert Path("out.jsonl").read_text() == "precious"


def test_ctrl_c_leaves_no_partial_file(narsim, few, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(Encoders, "read", interrupt)
    assert (
        "Interrupted" in narsim("predict", f"input={few}", "output=s.zip", "details=d.jsonl", fails=True).err
    )
    assert not list(Path().iterdir())


def test_a_cached_run_from_standard_input_needs_no_model_and_no_network(narsim, small, few):
    expected = narsim("predict", f"input={few}", f"checkpoint={small}").out
    command = [sys.executable, "-X", "importtime", ROOT / "predict.py", "input=-", f"checkpoint={small}"]
    done = subprocess.run(command, input=few.read_text(), capture_output=True, text=True, check=True)
    assert done.stdout == expected
    assert all(isinstance(json.loads(line)["text_a_is_closer"], bool) for line in expected.splitlines())
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert imported & {"numpy", "torch", "onnxruntime", "spacy", "huggingface_hub"} == {"numpy"}


def test_a_tilde_that_names_no_user_is_part_of_the_name(narsim, small, few):
    Path("~draft").symlink_to(small)
    narsim("predict", f"input={few}", "checkpoint=~draft", "cache.dir=~vectors")
    assert list(Path("~vectors").glob("*.sqlite"))
    assert "no such folder" in narsim("train", f"data.train={few}", "encoder.name=~model", fails=True).err


def test_verdicts_and_details_come_in_the_format_of_their_name(narsim, small, few):
    write_rows("in.jsonl", [row | {"id": f"={n}"} for n, row in enumerate(read_rows(few))])
    common = ["predict", "input=in.jsonl", f"checkpoint={small}"]
    narsim(*common, "output=a.csv", "details=why.xlsx")
    narsim(*common, "output=a.html", "details=why.txt")
    expected = to_frame(read_rows("why.txt"))
    pd.testing.assert_frame_equal(pd.read_excel("why.xlsx"), expected, check_dtype=False)
    answers = expected["text_a_is_closer"].tolist()
    assert pd.read_csv("a.csv").to_dict("list") == {
        "id": ["'=0", "'=1", "'=2", "'=3"],
        "text_a_is_closer": answers,
    }
    for name in ("a.csv", "why.xlsx"):
        assert [one.text_a_is_closer for one in read_predictions(name)] == answers
    narsim(*common, "details=why.html", "report=report.html")
    assert Path("a.html").read_text() == Path("why.html").read_text() == Path("report.html").read_text()
    assert "only a .zip" in narsim(*common, "output=a.csv", "track_b=b.npy", fails=True).err


def test_a_data_frame_goes_in_and_comes_out(small, few):
    given, model = pd.DataFrame(read_rows(few)), NarSim.load(small)
    frame = to_frame(model.stream(given))
    assert frame["id"].tolist() == given["id"].tolist()
    assert frame["label"].tolist() == given["text_a_is_closer"].tolist()
    assert frame["probability"].tolist() == [verdict.probability for verdict in model.predict(few)]

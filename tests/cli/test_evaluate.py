import json
import subprocess
import sys
from pathlib import Path

import pytest

from narsim.model.catalogue import open_checkpoint
from tests.servers import ScriptedServer
from tests.support import ROOT, needs_official_data, read_rows, write_rows

FIXTURE = ROOT / "tests/fixtures/metrics-v1.json"


def metrics():
    return json.loads(Path("out/metrics.json").read_text())


def answers(name, values):
    return write_rows(name, [{"text_a_is_closer": value} for value in values])


def test_a_checkpoint_scores_as_its_predictions_do(narsim, small, example):
    narsim("predict", "input=example", f"checkpoint={small}", "output=said.zip", "details=why.jsonl")
    both = [f"checkpoint={small}", "predictions=[why.jsonl,said.zip]"]
    result = narsim("evaluate", "input=example", "output=out", "baselines=[chance,jaccard]", *both)
    found, rows = metrics(), list(zip(read_rows("why.jsonl"), example, strict=True))
    main, details, submission, *extras = found["systems"]
    assert [main, *extras] == [small.name, "without length", "embeddings", "chance", "jaccard"]

    assert found["accuracy"] == sum(row["text_a_is_closer"] == t.label for row, t in rows) / 40
    assert found["systems"][details] == found["systems"][main]
    assert (found["systems"][submission]["accuracy"], found["systems"][submission]["auc"]) == (
        found["accuracy"],
        None,
    )
    rest = [
        (sum(row["contributions"].values()) > row["contributions"]["length"]) == t.label for row, t in rows
    ]
    assert found["systems"]["without length"]["accuracy"] == sum(rest) / 40
    assert found["weights"] == {name: term.weight for name, term in open_checkpoint(small).ranker.items()}

    assert found["seen"] == 40 and "40 of these 40 triples overlap the training data" in result.err
    assert "overlap the training data" in Path("out/report.html").read_text()
    assert f"{found['accuracy']:.1%}" in result.out
    for table in ("systems", "calibration", "confidence", "tests", "weights"):
        assert {path.suffix for path in Path("out/tables").glob(f"{table}.*")} == {".md", ".csv", ".tex"}
    assert len(list(Path("out/figures").iterdir())) == 8


def test_the_embeddings_row_is_track_bs_accuracy_and_torch_stays_out(narsim, small, few, example):
    from narsim import NarSim

    vectors = [(NarSim.load(small).embed(triple.stories), triple.label) for triple in example[:4]]
    script = "import sys; from narsim.cli.main import main; main(); assert 'torch' not in sys.modules"
    arguments = ["evaluate", f"input={few}", f"checkpoint={small}", "output=out", "baselines=[]"]
    subprocess.run([sys.executable, "-c", script, *arguments], check=True, capture_output=True)
    right = [(anchor @ a > anchor @ b) == label for (anchor, a, b), label in vectors]
    assert metrics()["systems"]["embeddings"]["accuracy"] == sum(right) / 4


def test_prediction_files_give_format_1(narsim):
    rows = [
        {"anchor": "A red fox.", "a": "A red hen.", "b": "One dog.", "label": label, "class": kind}
        | {"human_labels": [label, label, n % 2 == 0]}
        for n, (label, kind) in enumerate([(True, "easy"), (True, "easy"), (False, "hard"), (True, "hard")])
    ]
    write_rows("in.jsonl", rows)
    write_rows("mine", [{"text_a_is_closer": p > 0.5, "probability": p} for p in (0.95, 0.75, 0.35, 0.45)])
    result = narsim("evaluate", "input=in.jsonl", "predictions=mine", "output=out", "baselines=[jaccard]")
    found = metrics()
    assert (found["accuracy"], found["auc"], found["seen"]) == (0.75, 15 / 16, None)
    assert [group["mine"]["accuracy"] for group in found["breakdowns"]["class"].values()] == [1, 0.5]
    assert found["breakdowns"]["annotation"]["split"]["jaccard"]["n"] == 3
    assert ["hard", "2", "50.0%"] in [line.split()[:3] for line in result.out.splitlines()]

    def rounded(path):
        return json.loads(Path(path).read_text(), parse_float=lambda text: round(float(text), 6))

    now, released = rounded("out/metrics.json"), rounded(FIXTURE)
    for one, other in zip(*(each["systems"]["jaccard"]["coverage"] for each in (now, released)), strict=True):
        interpolated = one.pop("accuracy_interval")  # ties make a count such as 0.75 right of 1
        assert interpolated == pytest.approx(other.pop("accuracy_interval"), abs=0.05)
    assert now == released


def test_predict_needs_no_library_of_statistics(narsim, small, few):
    script = (
        "import sys; from narsim.cli.main import main; main(); print({'scipy', 'sklearn'} & {*sys.modules})"
    )
    arguments = ["predict", f"input={few}", f"checkpoint={small}", "output=out.jsonl", "report=why.html"]
    narsim(*arguments)
    done = subprocess.run([sys.executable, "-c", script, *arguments], check=True, capture_output=True)
    assert done.stdout.split() == [b"set()"]


def test_settings_of_a_model_warn_when_none_runs(narsim, few):
    answers("four", [True] * 4)
    usual = ["evaluate", f"input={few}", "predictions=four", "output=out", "dry_run=true"]
    assert "no effect" not in narsim(*usual, "compute.threads=1").err
    assert "compute.threads has no effect" in narsim(*usual, "compute.threads=1", "baselines=chance").err
    warnings = narsim(*usual, "cascade.below=0.7", "judge.model=m", "tiebreak.epsilon=0").err
    assert "cascade.below, judge.model, tiebreak.epsilon have no effect on predictions=" in warnings


def test_systems_of_one_name_stay_apart(narsim, few):
    for folder in "xy":
        Path(folder).mkdir()
        answers(f"{folder}/p", [folder == "x"] * 4)
    answers("chance", [True] * 4)
    narsim("evaluate", f"input={few}", "predictions=[x/p,y/p,chance]", "output=out", "baselines=chance")
    assert list(metrics()["systems"]) == ["x/p", "y/p", "chance'", "chance"]


def test_the_judge_alone_with_a_dry_run_first(narsim, few, example):
    closer = {triple.a if triple.label else triple.b for triple in example}
    with ScriptedServer(lambda call: call.first in closer) as server:
        arguments = ["evaluate", f"input={few}", "output=out", "baselines=[]", "experiment=cicl26"]
        arguments += [f"judge.base_url={server.url}", "judge.model=oracle", "cache.dir=cache"]
        assert "expect 24 to 36 calls" in narsim(*arguments, "dry_run=true").out
        assert not server.requests and not Path("out").exists()
        assert "Judge: 24 calls" in narsim(*arguments).err
    assert (list(metrics()["systems"]), metrics()["accuracy"], metrics()["weights"]) == (["oracle"], 1, {})


@pytest.mark.parametrize(
    "argument, message",
    [
        ("predictions=three", "three has 3 predictions, but"),
        ("predictions=absent", "absent"),
        ("baselines=[jacard]", "Unknown baseline jacard. Did you mean jaccard?"),
        ("input=unlabelled", "the column text_a_is_closer is missing"),
        ("output=four", "cannot be written"),
        ("output=-", "must name a folder"),
        ("predictions=out/metrics.json", "would overwrite the input"),
    ],
)
def test_refuses_before_writing(narsim, few, argument, message):
    answers("three", [True] * 3), answers("four", [True] * 4)
    write_rows("unlabelled", [{"anchor": "One.", "a": "Two.", "b": "Three."}])
    usual = [f"input={few}", "predictions=four", "output=out", "baselines=[]"]
    assert message in narsim("evaluate", *usual, argument, fails=True).err
    assert not Path("out").exists()


@needs_official_data
def test_the_official_annotations_are_understood(narsim):
    answers("always_a", [True] * 200)
    narsim("evaluate", "input=dev", "predictions=always_a", "output=out", "baselines=[]")
    groups = metrics()["breakdowns"]
    assert groups["annotation"]["split"]["always_a"]["n"] == 34
    assert groups["aspect"].keys() == {"theme", "course of action", "outcome"}

from dataclasses import replace
from pathlib import Path

import pytest

from narsim.judge.settings import MODES
from tests.servers import answer_batch
from tests.support import MINILM, read_rows, write_triples

BATCH = ["judge.backend=batch", "judge.model=oracle", "cache.dir=c"]


@pytest.fixture
def oracle(example):
    closer = {triple.a if triple.label else triple.b for triple in example}
    return lambda call: call.first in closer


@pytest.mark.parametrize("mode", MODES)
def test_a_prediction_goes_out_as_requests_and_comes_back(narsim, oracle, few, example, mode):
    common = [
        "predict",
        f"input={few}",
        "output=out.jsonl",
        "experiment=cicl26",
        f"judge.mode={mode}",
        *BATCH,
    ]
    assert "Judge: expect" in narsim(*common, "judge.batch_dir=b", "dry_run=true").out
    assert not Path("b").exists()
    waiting = narsim(*common, "judge.batch_dir=b", fails=True).err
    assert waiting.endswith("run the same command again.\n3") and str(Path("b/requests.jsonl")) in waiting
    assert not Path("out.jsonl").exists()

    assert len(answer_batch("b", oracle)) == 4 * (6 if mode in ("votes", "aspects") else 2)
    narsim(*common, "judge.batch_dir=b", "details=first.jsonl")
    assert [row["text_a_is_closer"] for row in read_rows("out.jsonl")] == [t.label for t in example[:4]]

    narsim("votes", "export=v.jsonl", "cache.dir=c")
    narsim("votes", "import=v.jsonl", "cache.dir=other")
    narsim(*common, "cache.dir=other", "judge.offline=true", "details=again.jsonl")
    assert read_rows("again.jsonl") == read_rows("first.jsonl")


@pytest.mark.parametrize("command", ["predict", "evaluate"])
def test_one_run_asks_for_every_triple_of_a_long_file(narsim, example, command):
    write_triples("long.jsonl", [replace(example[0], anchor=f"Tale number {n}.") for n in range(300)])
    graded = ["experiment=cicl26", "judge.mode=graded", "cascade.orders=1", "judge.batch_dir=b", *BATCH]
    waiting = narsim(command, "input=long.jsonl", "output=out", *graded, fails=True).err
    assert "300 answers are missing" in waiting
    assert len(read_rows("b/requests.jsonl")) == 300
    assert not Path("out").exists()


def test_the_judges_of_the_experiments_share_a_round(narsim, oracle, few):
    common = ["reproduce", f"input={few}", "output=out", "experiments=cicl26", "cascade.enabled=true"]
    common += ["naive_model=older", "judge.batch_dir=b", *BATCH]
    narsim(*common, fails=True)
    files = [read_rows(f"b/{name}.jsonl") for name in ("requests", "requests-2")]
    assert [[row["body"]["model"] for row in rows] for rows in files] == [["oracle"] * 24, ["older"] * 8]
    answer_batch("b", oracle)
    result = narsim(*common)
    assert "position bias" in result.out and "another" not in result.err


def test_training_waits_for_its_grades(narsim, oracle, few):
    common = ["train", f"data.train={few}", "experiment=fast", f"encoder.name={MINILM}", "output=out", *BATCH]
    common += [
        "cascade.enabled=true",
        "judge.mode=graded",
        "judge.batch_dir=b",
        "judge.omit=[temperature,seed]",
    ]
    assert "8 answers are missing" in narsim(*common, fails=True).err
    assert not Path("out/checkpoint.json").exists()
    assert not any({"temperature", "seed"} & call.body.keys() for call in answer_batch("b", oracle))
    assert "judge_log_odds" in narsim(*common).out

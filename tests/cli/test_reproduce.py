import json
import os
import re
from pathlib import Path

import pytest

from tests.servers import ScriptedServer, graded
from tests.support import MINILM, ROOT, read_rows, write_triples

ENCODER = f"encoder.name={MINILM}"


@pytest.fixture(autouse=True)
def server(monkeypatch):
    """It is also the default endpoint, so that a call made without leave would show here."""
    with ScriptedServer() as running:
        monkeypatch.setenv("OPENAI_BASE_URL", running.url)
        monkeypatch.delenv("OPENAI_API_KEY", raising=False)
        yield running


def results():
    return json.loads(Path("out/results.json").read_text())


def column(table, name):
    return [row[name] for row in results()["tables"][table]["rows"]]


def trained_accuracy(narsim, data, scored, *design):
    """By the ordinary commands."""
    narsim("train", f"data.train={data}", ENCODER, "output=model", "logger=none", *design)
    narsim("predict", f"input={scored}", "checkpoint=model", "output=said.jsonl")
    pairs = list(zip(read_rows("said.jsonl"), read_rows(scored), strict=True))
    return sum(said["text_a_is_closer"] == row["text_a_is_closer"] for said, row in pairs) / len(pairs)


def test_duluth_beside_the_published_figures(narsim, few, example, server):
    held = write_triples("held.jsonl", example[4:10])
    arguments = [f"input={held}", f"data.train={few}", ENCODER, "experiments=[duluth,cicl26]"]
    result = narsim("reproduce", "output=out", *arguments)
    assert "there is no judge" in result.err and not server.requests
    assert "scored on held.jsonl (6 triples)" in result.out and "scored on test (400 triples)" in result.out
    assert "overlap" not in result.err
    assert results()["notes"][-1] == "Changed from the presets: encoder.name=all-MiniLM-L6-v2."

    assert column("duluth_ladder_10", "Published (test)") == [0.605, 0.5975, 0.56, 0.585]
    assert column("duluth_epochs", "Epochs") == [5, 10, 15, 20, 25]
    ten, twenty_five = (column(f"duluth_ladder_{epochs}", "Accuracy") for epochs in (10, 25))
    assert column("duluth_epochs", "Accuracy")[1::3] == [ten[3], twenty_five[3]]
    assert ten[3] == trained_accuracy(narsim, few, held, "experiment=duluth")
    theme = ["~features.plot", "~features.emotion", "~features.outcome", "tiebreak.enabled=false"]
    assert ten[0] == trained_accuracy(narsim, few, held, "experiment=duluth", *theme)
    assert Path("out/figures/duluth_epochs.pdf").exists()


def test_ours_with_a_perfect_judge(narsim, few, example, server):
    closer = {triple.a if triple.label else triple.b for triple in example}
    server.answer = lambda call: call.first in closer
    arguments = [f"input={few}", "data.train=example", ENCODER, "cascade.enabled=true", "judge.model=oracle"]
    design = ["experiment=fast", "trainer=quick", "ranker.l2=100"]
    result = narsim("reproduce", "output=out", "experiments=ours", f"design=[{','.join(design)}]", *arguments)
    assert "4 of these 4 triples overlap the training data" in result.err

    accuracies = dict(
        zip(column("ours_features", "Ranker"), column("ours_features", "Accuracy"), strict=True)
    )
    assert accuracies["without length"] == trained_accuracy(
        narsim, "example", few, *design, "~features.length"
    )
    alone = accuracies["all features"]
    shares = column("ours_epsilon", "Sent to the cross-encoder")
    assert shares == sorted(shares) and shares[0] == 0 < shares[-1]
    assert column("ours_epsilon", "Accuracy")[0] == alone
    sent, routed = column("ours_routing", "Sent to the judge"), column("ours_routing", "Accuracy")
    assert (sent[0], routed[0], sent[-1], routed[-1]) == (0, alone, 1, 1)
    assert routed == sorted(routed)


def test_cicl26_with_a_judge_and_then_with_its_votes(narsim, example, server):
    rows = [triple if triple.label else triple.swapped() for triple in example[:4]]
    biased, closer = rows[0].anchor, {triple.a for triple in rows}

    def answer(call):
        """The naive prompt always gets the second shown; the paper's does on one triple."""
        return call.body["model"] != "naive" and call.anchor != biased and call.first in closer

    server.answer = answer
    arguments = ["reproduce", f"input={write_triples('in.jsonl', rows)}", "output=out", "experiments=cicl26"]
    arguments += ["naive_model=naive", "cache.dir=bought"]
    assert "expect 32 to 44 calls" in narsim(*arguments, "cascade.enabled=true", "dry_run=true").out
    assert "is spent" in narsim(*arguments, "cascade.enabled=true", "judge.max_calls=30", fails=True).err
    assert len(server.requests) == 30 and not Path("out").exists()
    assert "Judge: 5 calls" in narsim(*arguments, "cascade.enabled=true").err

    assert column("cicl26_consistency", "Swapped: A") == [3, 1]
    assert column("cicl26_consistency", "Swapped: B") == [0, 0]
    assert (column("cicl26_margin", "Forward votes"), column("cicl26_margin", "Inconsistent")) == (
        ["3 to 0"],
        [0.25],
    )
    assert column("cicl26_accuracy", "Accuracy") == [0.75, 0.75, 1, 0.75]
    assert column("cicl26_position_bias", "Share") == [0, 1, 1, 0, 1]
    assert column("cicl26_position_bias", "Published (dev)")[:3] == [0.52, 0.5, 0.46]
    assert all(("expert" in call.prompt) != (call.body["model"] == "naive") for call in server.requests)

    bought, offline = results(), [*arguments, "cache.dir=imported", "judge.offline=true"]
    assert "votes are not stored" in narsim(*offline).err and not results()["tables"]
    narsim("votes", "export=votes.jsonl", "cache.dir=bought")
    narsim("votes", "import=votes.jsonl", "cache.dir=imported")
    narsim(*offline)
    assert results() == bought and len(server.requests) == 35
    assert bought.keys() == {"format", "input", "n", "seen", "notes", "tables"} and bought["format"] == 1


@pytest.mark.parametrize(
    "argument, message",
    [
        ("experiments=[dulut]", "Did you mean duluth?"),
        ("experiments=[]", "experiments= lists nothing"),
        ("data.train=[]", "data.train= lists nothing"),
        ("design=[ranker.epoch=3]", "Did you mean ranker.epochs?"),
    ],
)
def test_refuses_bad_settings(narsim, few, argument, message):
    assert message in narsim("reproduce", f"input={few}", "output=out", argument, fails=True).err


@pytest.mark.parametrize(
    "arguments, unused",
    [
        ("", []),
        ("cascade.enabled=true judge.model=m naive_model=n design=[seed=1] data.train=example", []),
        ("cascade.enabled=true cascade.below=0.7", ["cascade.below"]),
        ("judge.model=m naive_model=n", ["judge.model, naive_model"]),
        ("design=[seed=1,logger=none,output=x]", ["logger, output"]),
        ("experiments=ours cascade.enabled=true judge.mode=logprobs naive_model=n", ["naive_model"]),
        ("experiments=duluth design=[seed=1] cascade.enabled=true", ["design", "cascade.enabled"]),
        (f"experiments=cicl26 {ENCODER}", ["data.train, encoder.name"]),
        ("experiments=cicl26 data.train=dev judge.offline=true judge.prompt=naive", ["judge.prompt"]),
    ],
)
def test_warns_of_settings_without_effect(narsim, few, arguments, unused):
    usual = [f"input={few}", f"data.train={few}", "output=out", "dry_run=true"]
    warnings = narsim("reproduce", *usual, *arguments.split()).err
    assert re.findall(r"(?m)^(?:\w+: )?(.*) ha(?:s|ve) no effect", warnings) == unused


def test_a_setting_without_effect_is_not_noted_as_a_change(narsim, few):
    narsim("reproduce", f"input={few}", "output=out", "experiments=cicl26", ENCODER, "design=[seed=1]")
    assert not any("Changed" in note for note in results()["notes"])


def test_a_perfect_grader_lifts_the_ranker_as_far_as_it_is_asked(narsim, example, server):
    closer = {triple.a if triple.label else triple.b for triple in example}
    server.answer = lambda call: graded(95 if call.first in closer else 5)
    fitted, held = write_triples("fitted.jsonl", example[:28]), write_triples("held.jsonl", example[28:])
    arguments = [f"input={held}", f"data.train={fitted}", ENCODER, "design=[experiment=fast-1.0]"]
    narsim(
        "reproduce", "output=out", "experiments=graded", "cascade.enabled=true", "judge.model=g", *arguments
    )
    assert len(server.requests) == 2 * len(example)
    alone, *judged = column("graded_systems", "Accuracy")
    assert alone < 1 and judged == [1, 1, 1, 1]
    sent, routed = column("graded_routing", "Sent to the judge"), column("graded_routing", "Accuracy")
    assert 0.5 in sent and routed == sorted(routed) and alone <= routed[0]


def test_the_published_votes_remake_the_cascade_with_no_key(narsim, server):
    if not os.environ.get("NARSIM_DATA_DIR"):
        pytest.skip("The official data is absent: set NARSIM_DATA_DIR.")
    narsim("votes", f"import={ROOT}/benchmarks/capable-model-votes.jsonl", "cache.dir=c")
    stored = ["judge.backend=batch", "judge.model=capable-model", "judge.offline=true", "cache.dir=c"]
    out = narsim("reproduce", "input=dev", "output=out", "experiments=cicl26", *stored).out
    assert re.search(r"cascade +77\.5%", out) and re.search(r"inconsistent +9\.0%", out)
    assert not server.requests

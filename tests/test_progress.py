"""The clock here is a pretend one, so nothing is timed."""

import re
import sys

import pytest

from narsim import progress
from narsim.collection import index
from narsim.progress import in_steps, progress_bar, untimed
from tests.support import SCORES, scored_rows, write_rows


class Clock:
    now = 0.0


@pytest.fixture
def clock(monkeypatch):
    monkeypatch.setattr(progress, "monotonic", lambda: Clock.now)
    return Clock


def test_loading_and_cached_rows_do_not_sway_the_time_left(clock, capsys):
    with progress_bar(400, "Predicting", "triple") as bar:
        clock.now += 1
        bar.update(200)
        with progress_bar(20, "Encoding", "text"):
            with untimed():
                clock.now += 300
            clock.now += 10
        bar.update(10)
    assert bar.seconds_left == pytest.approx(190)
    assert capsys.readouterr() == ("", "Predicting: 210 of 400 triples in 05:11, about 03:11 left\n")


def test_a_long_text_counts_for_more(clock):
    with progress_bar(3, "Encoding", "text", effort=1000) as bar:
        clock.now += 8
        bar.update(1, 800)
    assert bar.seconds_left == pytest.approx(2)


def test_a_batch_counts_once_its_work_is_done(clock, capsys):
    for _ in in_steps(iter(range(5)), 2, "Embedding", "story"):
        clock.now += 10
    assert capsys.readouterr().err == "Embedding: 4 stories in 00:20\n"


def test_a_terminal_gets_a_bar_that_is_wiped(clock, capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    for _ in in_steps(range(4), 2, "Embedding", "story"):
        clock.now += 2
    *drawn, wiped, _ = capsys.readouterr().err.split("\r")
    assert drawn[1].startswith("Embedding: 2 of 4 stories in 00:02, about 00:03 left |")
    assert not wiped.strip()


def test_commands_count_their_work_in_small_steps(narsim, small, monkeypatch):
    monkeypatch.setattr(progress, "_LOG_EVERY", 0)
    monkeypatch.setattr(index, "SAMPLE", 20)
    stories = [f"A king loses {n} crowns." for n in range(40)]
    write_rows("stories.jsonl", [{"text": story} for story in stories])
    rows = [
        {"anchor": stories[n], "a": stories[n + 1], "b": stories[n + 2], "label": True} for n in range(20)
    ]
    write_rows("triples.jsonl", rows)
    model = [f"checkpoint={small}", "compute.threads=1", "cache.dir=cold"]

    def counts(activity, shown):
        return [int(n) for n in re.findall(rf"^{activity}: (\d+) of", shown.err, re.MULTILINE)]

    cold = narsim("predict", "input=triples.jsonl", *model)
    assert counts("Predicting", cold) == [8, 16, 20]
    assert cold.err.index("Predicting: 8 of 20") < cold.err.rindex("Encoding with all-MiniLM-L6-v2")
    evaluated = narsim("evaluate", "input=triples.jsonl", "baselines=minilm", "output=report", *model)
    assert counts("Predicting", evaluated) == counts("Baseline minilm", evaluated) == [8, 16, 20]
    assert counts("Embedding", narsim("embed", "input=stories.jsonl", "output=b.npy", *model)) == [16, 32, 40]
    searched = narsim("search", "corpus=stories.jsonl", "query=A queen falls.", *model)
    assert counts("Indexing", searched) == [16, 20, 28, 36, 40]

    write_rows("scored.jsonl", scored_rows(20))
    trained = narsim("train", "data.train=scored.jsonl", "ranker.epochs=3", "trainer.folds=2", *SCORES)
    assert counts("Fitting column", trained)[:3] == counts("Training", trained) == [1, 2, 3]

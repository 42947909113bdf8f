import csv
import io
import json
import shutil
from pathlib import Path

import pytest

from narsim.judge.replies import FORMS
from narsim.llm.export import import_answers
from narsim.llm.store import count_answers
from narsim.paths import cache_folder
from tests.support import ROOT, SOUP, read_rows, write_rows


@pytest.fixture
def stories(example):
    return [story for triple in example[:2] for story in (triple.a, triple.b)]


@pytest.fixture
def search(narsim, small, stories):
    write_rows("corpus.jsonl", [{"id": f"s{i}", "text": text} for i, text in enumerate(stories)])
    return lambda *more, **how: narsim("search", "corpus=corpus.jsonl", f"checkpoint={small}", *more, **how)


def test_every_kind_of_corpus_and_query_gives_the_same_hits(search, stories, monkeypatch):
    with Path("corpus.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["tale"], *([story] for story in stories)])
    Path("folder").mkdir()
    for i, story in enumerate(stories):
        Path(f"folder/{i}.txt").write_text(story)
    Path("query.txt").write_text(stories[2].replace(". ", ".\r\n"), encoding="utf-16")
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(Path("corpus.jsonl").read_bytes())))

    search(f"query={stories[2]}", "k=3", "output=hits.jsonl")
    expected = read_rows("hits.jsonl")
    assert list(expected[0]) == [
        *["rank", "id", "origin", "score", "percentile", "weak", "copies", "contributions", "reason", "text"]
    ]
    assert (len(expected), expected[0]["id"]) == (3, "s2")
    for corpus in (["corpus=corpus.csv", "columns.text=tale"], ["corpus=folder"], ["corpus=-"]):
        lines = search(*corpus, "query_file=query.txt", "k=3", "output=-").out.splitlines()
        assert [(hit["text"], hit["score"]) for hit in map(json.loads, lines)] == [
            (hit["text"], hit["score"]) for hit in expected
        ]


def test_the_terminal_shows_each_hit_with_its_reason(search, stories):
    write_rows("corpus.jsonl", [{"id": "red\x1b[31m", "text": stories[0]}, {"text": stories[1]}])
    first, second = search(f"query={stories[0]}").out.split("\n\n")
    assert first.startswith(" 1. red") and "\x1b" not in first
    assert "corpus.jsonl, line 2" in second
    assert all(part in first for part in (stories[0][:30], "led by", "matches"))


def test_a_query_is_text_whatever_it_holds(search):
    query = "Zoë (a spy), [sic], says x=${oc.env:HOME} ~now"
    hit = json.loads(search(f"query={query}", "k=1", "output=-").out)
    assert hit["reason"]["sentences"][0]["query"] == query


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ([], "either query="),
        (["query=A king.", "query_file=q.txt"], "either query="),
        (["query=A king.", "like=s1"], "either query="),
        (["like=s1", "motif=revnge"], "Did you mean revenge?"),
        (["like=s1", "ending=sad"], "Unknown ending sad"),
        (["queries=corpus.jsonl", "query_columns.text=tale"], "name yours with query_columns.text="),
        (["queries=q.csv", "output=q.csv"], "would overwrite the input"),
        (["query= "], "the query is empty"),
        (["query_file=absent.txt"], "absent.txt: no such file"),
        (["query_file=-", "corpus=-"], "Only one"),
        (["query=A king.", "k=0"], "k must be at least 1"),
        (["query=A king.", "corpus=absent.jsonl"], "absent.jsonl: no such file"),
        (["query=A king.", "output=corpus.jsonl"], "would overwrite the input"),
    ],
)
def test_faults_come_before_any_work(search, settings, message):
    assert message in search(*settings, "cache.dir=cold", fails=True).err
    assert not Path("cold").exists()


def test_clearing_the_cache_removes_indexes_and_keeps_votes(search, narsim, stories):
    folder = Path(shutil.copytree(cache_folder(None), "cache"))
    import_answers(folder, ROOT / "tests/fixtures/votes-v1.jsonl", FORMS)
    votes = count_answers(folder)
    search(f"query={stories[0]}", "cache.dir=cache")
    assert list(folder.rglob("index.json"))
    narsim("cache", "clear=true", "cache.dir=cache")
    assert not list(folder.rglob("index.json"))
    assert count_answers(folder) == votes > 0


def test_a_spreadsheet_gets_its_titles_and_columns_back(search, stories):
    rows = [[f"={i}", 1990 + i, "high", story] for i, story in enumerate([*stories, stories[1]])]
    with Path("plots.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["Title", "year", "score", "plot"], *rows])
    search("corpus=plots.csv", "like==0", "output=hits.csv")
    with Path("hits.csv").open(encoding="utf-8-sig", newline="") as file:
        hits = {row["id"]: row for row in csv.DictReader(file)}
    assert hits.keys() == {"'=1", "'=2", "'=3"}
    assert [hits["'=1"][name] for name in ("year", "columns.score", "copies")] == ["1991", "high", "'=4"]
    assert 0 <= float(hits["'=1"]["percentile"]) <= 100


def test_a_file_of_queries_gives_each_its_own_hits(search, stories):
    write_rows("queries.jsonl", [{"name": "last", "tale": stories[3]}, {"name": "soup", "tale": SOUP}])
    queries = ["queries=queries.jsonl", "query_columns.text=tale", "k=2"]
    result = search(*queries, "output=-")
    hits = [json.loads(line) for line in result.out.splitlines()]
    assert [(hit["query"], hit["rank"]) for hit in hits] == [
        ("last", 1),
        ("last", 2),
        ("soup", 1),
        ("soup", 2),
    ]
    assert (hits[0]["id"], hits[0]["weak"], hits[2]["weak"]) == ("s3", False, True)
    assert "Nothing matches well for 1 of the 2 queries: soup" in result.err
    assert "Closest to soup:" in search(*queries).out

"""`narsim pairs` and `narsim similarity`, and the page that they share with `search`."""

import json
from pathlib import Path

import openpyxl
import pytest

from scripts import report_screenshot
from tests.support import SOUP, read_rows, write_rows

MARKUP = "<img src=x> {{ 7 * 7 }}"


@pytest.fixture
def run(narsim, small, example):
    stories = [example[0].anchor, example[0].a, example[0].b]
    write_rows("plots.jsonl", [{"title": f"={i}", "text": x, "note": MARKUP} for i, x in enumerate(stories)])
    return lambda command, *more, **how: narsim(command, f"checkpoint={small}", *more, **how)


def test_pairs_agree_with_similarity_in_every_format(run):
    for name in ("pairs.jsonl", "pairs.xlsx"):
        run("pairs", "corpus=plots.jsonl", "k=2", f"output={name}")
    best, _ = read_rows("pairs.jsonl")
    header, first, _ = openpyxl.load_workbook("pairs.xlsx").active.values
    assert header[:5] == ("rank", "a", "b", "score", "percentile") and first[1:3] == (best["a"], best["b"])
    assert run("pairs", "corpus=plots.jsonl").out.startswith(f" 1. {best['a']} and {best['b']}  (score")

    Path("b.txt").write_text(best["b_text"])
    for b in (f"b={best['b']}", "b_file=b.txt"):
        row = json.loads(run("similarity", "corpus=plots.jsonl", f"a={best['a']}", b, "output=-").out)
        assert (row["percentile"], row["reason"]) == (best["percentile"], best["reason"])
    assert "unrelated pairs: weak" in run("similarity", f"a={SOUP}", "b_file=b.txt").out


def test_a_second_collection_has_its_own_columns(run, example):
    write_rows("other.jsonl", [{"name": "copy", "tale": example[0].b}, {"name": "soup", "tale": SOUP}])
    both = ["pairs", "corpus=plots.jsonl", "other=other.jsonl"]
    assert "name yours with other_columns.text=" in run(*both, fails=True).err
    pair = json.loads(run(*both, "other_columns.text=tale", "k=1", "output=-").out)
    assert (pair["a"], pair["b"], pair["reason"]) == ("=2", "copy", "The texts are the same.")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["similarity", "a=A king."], "Give story B as either"),
        (["similarity", "a_file=-", "b_file=-"], "Only one of a_file and b_file"),
        (["similarity", "corpus=plots.jsonl", "a==0", "b=Lear"], "No story of the corpus is called 'Lear'"),
        (["pairs", "corpus=plots.jsonl", "other=absent.csv"], "absent.csv: no such file"),
        (["pairs", "corpus=plots.jsonl", "shortlist=0"], "shortlist must be at least 1"),
        (["pairs", "corpus=plots.jsonl", "output=plots.jsonl"], "would overwrite the input"),
    ],
)
def test_faults_come_before_any_work(run, arguments, message):
    assert message in run(*arguments, "cache.dir=cold", fails=True).err
    assert not Path("cold").exists()


@pytest.mark.skipif(not report_screenshot.CHROMIUM, reason="Chromium is not on the PATH")
def test_the_pages_read_as_text_and_fit_a_phone(run):
    run("pairs", "corpus=plots.jsonl", "output=pairs.html")
    run("search", "corpus=plots.jsonl", f"query={SOUP}", "output=hits.html")
    with report_screenshot.headless_chromium() as browser:
        page = browser.new_page(viewport={"width": 360, "height": 700})
        for name in ("pairs.html", "hits.html"):
            page.goto(Path(name).resolve().as_uri())
            assert (page.locator("article").count(), page.locator("img").count()) == (3, 0)
            assert MARKUP in page.locator("article").first.inner_text()
            assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert SOUP in page.inner_text("main") and "Nothing matches well" in page.inner_text(".note")

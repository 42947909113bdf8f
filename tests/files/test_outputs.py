import csv
import json
from pathlib import Path

import numpy as np
import openpyxl
import pytest

from narsim import Card, NarSimError, Verdict, to_frame, write_results
from narsim.data.sources import read_stories
from narsim.files.outputs import row_file
from tests.outputs import folder, untouched  # noqa: F401

ROWS = [
    {"id": 1, "shares": {"plot": np.float32(-0.5)}, "motifs": ("feud", "exile"), "text": 'Zoë, "home"'},
    {
        "id": 10**17 + 1,
        "shares": {"plot": 1.5, "judge": 2},
        "links": [{"query": "A king falls.", "cosine": 0.5}, {"query": "He dies.", "cosine": 0.25}],
        "sure": True,
    },
]
HEADER = ["id", "shares.plot", "shares.judge", "links.query", "links.cosine", "sure", "motifs", "text"]
HOSTILE = ["=1+1", "+A1 falls.", "- Go, she says.", "@home", "'=quoted", "'Tis so.", "#N/A", "<b>Bo"]


def csv_cells(path, delimiter=","):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, delimiter=delimiter))


@pytest.mark.parametrize(("name", "delimiter"), [("out.CSV", ","), ("out.tsv", "\t")])
def test_nested_fields_become_columns(name, delimiter):
    write_results(ROWS, name)
    assert csv_cells(name, delimiter) == [
        HEADER,
        ["1", "-0.5", "", "", "", "", "feud; exile", 'Zoë, "home"'],
        ["100000000000000001", "1.5", "2", "A king falls.\nHe dies.", "0.5; 0.25", "true", "", ""],
    ]


def test_a_workbook_keeps_numbers_and_long_ids():
    write_results(ROWS, "out.xlsx")
    header, one, two = openpyxl.load_workbook("out.xlsx").active.values
    assert list(header) == HEADER
    assert one[:2] == (1, -0.5) and two[0] == "100000000000000001" and two[5] is True


@pytest.mark.parametrize("name", ["out.jsonl", "out.json", "out.txt", "out", "out.parquet"])
def test_any_other_name_gives_json_lines(name, caplog):
    write_results(ROWS, name)
    assert json.loads(Path(name).read_text().splitlines()[0])["shares"] == {"plot": -0.5}
    assert ("gets JSON lines" in caplog.text) == name.endswith("parquet")


def test_text_stays_text():
    rows = [{"=title": text, "list": [text]} for text in HOSTILE]
    for name in ("out.csv", "out.xlsx", "out.html"):
        write_results(rows, name)
    assert not any(cell[0] in "=+-@" for row in csv_cells("out.csv") for cell in row)
    sheet = openpyxl.load_workbook("out.xlsx").active
    assert {cell.data_type for row in sheet for cell in row} == {"s"}
    assert [cell.value for cell in sheet["A"]] == ["=title", *HOSTILE]
    assert "&lt;b&gt;Bo" in Path("out.html").read_text() and "<b>" not in Path("out.html").read_text()


@pytest.mark.parametrize("name", ["out.csv", "out.tsv", "out.xlsx"])
def test_what_is_written_reads_back(name):
    notes = [*HOSTILE, "a\x01b\r\nc", "_x0001_", 'a "b", c;\td']
    write_results([{"text": "A king falls.", "note": note} for note in notes], name)
    assert [story.extra["note"] for story in read_stories(name)] == notes


def test_a_cell_too_long_for_excel_is_cut_with_a_warning(caplog):
    write_results([{"text": "a"}, {"text": "\U0001f600" * 20_000}], "out.xlsx")
    assert openpyxl.load_workbook("out.xlsx").active["A3"].value == "\U0001f600" * 16_383
    assert "out.xlsx, row 3, column text: cut" in caplog.text


def test_a_table_without_rows_has_its_header():
    write_results([], "out.csv", columns=["a", "b"])
    assert csv_cells("out.csv") == [["a", "b"]]


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv", "out.xlsx", "out.html"])
def test_a_failed_run_writes_nothing(name):
    with pytest.raises(KeyboardInterrupt), row_file(name) as write:
        write(ROWS[0])
        raise KeyboardInterrupt
    assert untouched()


def test_results_become_a_data_frame():
    verdict = Verdict(True, 0.75, "ranker", {"plot": 1.1}, cards={"a": Card(ending="open")})
    frame = to_frame([verdict, Verdict(False, 0.25, "ranker", {"plot": -1.1})])
    assert frame["contributions.plot"].tolist() == [1.1, -1.1]
    assert frame["text_a_is_closer"].dtype == bool and frame["cards.a.ending"][0] == "open"
    cards = to_frame(iter([None, Card("=a", motifs=("feud", "exile"))]))
    assert cards["theme"].isna().tolist() == [True, False]
    assert cards.iloc[1].tolist() == ["=a", ["feud", "exile"]]
    assert len(to_frame(verdict)) == 1 and to_frame([]).empty
    with pytest.raises(NarSimError, match="is not a result"):
        to_frame(["A king falls."])

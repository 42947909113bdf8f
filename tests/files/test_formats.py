"""Every way of saving the same rows gives the same triples."""

import bz2
import csv
import datetime
import gzip
import io
import json
import lzma
import os
import sys
import threading
import zipfile

import openpyxl
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from narsim.data.cleaning import clean_story
from narsim.data.readers import TripleFile
from narsim.data.triple import Triple
from narsim.errors import NarSimError
from narsim.files import json_rows

HEADER = ["anchor_text", "text_a", "text_b", "text_a_is_closer"]
ROWS = [
    [
        "Zoë\u2019s café burns,\nand she rebuilds it.",
        '"Run," says the fox; the hen stays.',
        "A king falls.",
        True,
    ],
    ["A sailor comes home.", "A miner finds gold.", "A pilot returns, at last.", False],
]
TRIPLES = [
    Triple("Zoë's café burns, and she rebuilds it.", *ROWS[0][1:]),
    Triple(*ROWS[1]),
]
PROPERTY = settings(
    derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck), max_examples=60
)


def objects(rows):
    return [dict(zip(HEADER, row, strict=True)) for row in rows]


def jsonl(rows=ROWS, **options):
    return "".join(json.dumps(row, ensure_ascii=False, **options) + "\n" for row in objects(rows))


def table(rows=ROWS, header=HEADER, **options):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n", **options).writerows([header, *rows])
    return text.getvalue()


def workbook(**sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = "hidden" if title == "hidden" else "visible"
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


def read(folder, content, name="input"):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(TripleFile(folder / name, labelled=True))


WRITERS = {
    "jsonl": jsonl,
    "indented": lambda rows: jsonl(rows, indent=2),
    "array": lambda rows: json.dumps(objects(rows), ensure_ascii=False),
    "indented array": lambda rows: json.dumps(objects(rows), indent=2),
    "csv": table,
    "semicolons": lambda rows: table(rows, delimiter=";", quoting=csv.QUOTE_ALL),
    "tsv": lambda rows: table(rows, delimiter="\t"),
}


@pytest.mark.parametrize("form", WRITERS)
def test_encodings_and_line_endings(tmp_path, form):
    text = WRITERS[form](ROWS)
    for encoding in ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]:
        for layout in [
            text.replace("\n", "\r\n"),
            text.replace("\n", "\r"),
            text.strip(),
            f"\n \n{text}\n\n",
        ]:
            assert read(tmp_path, layout.encode(encoding)) == TRIPLES, (encoding, layout)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
@pytest.mark.parametrize("start", [65_535, 65_536, 150_000])
def test_a_first_accent_far_into_the_file(tmp_path, encoding, start):
    padding = "x" * (start - len(table([])))
    rows = [[f"{padding}é", "crème brûlée", "señor", True]]
    assert read(tmp_path, table(rows).encode(encoding)) == [Triple(*rows[0])]


@pytest.mark.parametrize(
    "text",
    [
        'Stories, "round two\n\n' + table(),
        "[Draft] Anchor;;;\n;;;\n" + table(delimiter=";") + ";;;\n",
        "sep=;\n" + table(delimiter=";"),
        table(header=[" Anchor Text", "TEXT-A ", "textB", "Text A is closer?"]),
        table(header=["Anchor", "A", "B", "Label"], delimiter="|"),
        table([[i, "x", "y", *row] for i, row in enumerate(ROWS)], ["", "note", "note", *HEADER]),
        table([[*row, "x"] for row in ROWS], [*HEADER, "label"]),
        table([[*row, ""] for row in ROWS]),
        table(header=[*HEADER, "", ""]),
        table(ROWS[:1]) + "\ufeff" + table(ROWS[1:]),
        jsonl(ROWS[:1]) + "\ufeff" + jsonl(ROWS[1:]),
        "\n".join("\t".join(map(str, row)) for row in [HEADER, [*TRIPLES[0].stories, 1], ROWS[1]]),
    ],
    ids=range(12),
)
def test_titles_headers_and_extra_columns(tmp_path, text):
    assert read(tmp_path, text) == TRIPLES


def test_content_outranks_the_name(tmp_path):
    assert read(tmp_path, jsonl(), "ré sumé, [1]=~.csv") == TRIPLES
    assert read(tmp_path, table(), "saved as.xlsx") == TRIPLES


@pytest.mark.parametrize("packer", [gzip, bz2, lzma])
def test_compressed_files(tmp_path, packer):
    for content in [jsonl().encode(), table().encode("utf-16"), workbook(data=[HEADER, *ROWS])]:
        assert read(tmp_path, packer.compress(content)) == TRIPLES
    with pytest.raises(NarSimError, match="damaged or cut off"):
        read(tmp_path, packer.compress(jsonl().encode())[:-9])


@pytest.mark.parametrize("name", ["in.parquet", "in.feather", "in.csv.zip"])
def test_files_that_pandas_writes(tmp_path, name):
    frame = pd.DataFrame(objects(ROWS))
    getattr(frame, f"to_{name.split('.')[1]}")(tmp_path / name)
    triples = read(tmp_path, (tmp_path / name).read_bytes(), "[1] é")
    assert triples == TRIPLES and triples[1].origin.endswith(("row 2", "line 4"))


def test_a_workbook_is_read_from_the_sheet_with_the_columns(tmp_path):
    first = [ROWS[0][0].replace("\n", "_x000D_\n"), *ROWS[0][1:], datetime.date(2020, 1, 2)]
    rows = [["Round two"], [], [*HEADER, "seen"], first, [], ROWS[1]]
    triples = read(tmp_path, workbook(notes=[["Read me"]], hidden=rows[:4], data=rows))
    assert triples == TRIPLES
    assert triples[1].origin.endswith("input, sheet 'data', row 6")
    assert json.dumps(triples[0].extra) == '{"seen": "2020-01-02 00:00:00"}'


def edited_workbook(before, after):
    content = io.BytesIO()
    old = zipfile.ZipFile(io.BytesIO(workbook(data=[HEADER, *ROWS])))
    assert any(before in old.read(name) for name in old.namelist())
    with zipfile.ZipFile(content, "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(before, after))
    return content.getvalue()


def test_a_workbook_that_understates_its_size_loses_no_row(tmp_path):
    assert read(tmp_path, edited_workbook(b'"A1:D3"', b'"A1:D2"')) == TRIPLES


@pytest.mark.parametrize(
    ("before", "after"), [(b'"A1:D3"', b'"?"'), (b"</row>", b""), (b'"gray125"', b'"?"')]
)
def test_a_damaged_workbook_gets_one_line(tmp_path, before, after):
    with pytest.raises(NarSimError, match=r"^.*the xlsx file is damaged.*$"):
        read(tmp_path, edited_workbook(before, after))


def test_two_sheets_of_triples_are_ambiguous(tmp_path):
    with pytest.raises(NarSimError, match="sheets 'dev' and 'test'"):
        read(tmp_path, workbook(dev=[HEADER, *ROWS], test=[[*HEADER, "id"], ROWS[0]]))


def test_standard_input_can_be_read_again_and_leaves_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(table().encode("utf-16"))))
    file = TripleFile("-", labelled=True)
    assert (file.name, list(file), list(file)) == ("standard input", TRIPLES, TRIPLES)
    del file
    assert not list(tmp_path.iterdir())


def test_a_named_pipe(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    threading.Thread(target=(tmp_path / "pipe").write_bytes, args=[jsonl().encode()], daemon=True).start()
    assert list(TripleFile(tmp_path / "pipe", labelled=True)) == TRIPLES


STORY = st.text(
    st.sampled_from(",;\t|\"'\\\n {}[]é\u2028\x85") | st.characters(codec="utf-8"), max_size=12
).map(lambda text: f"{text[:6]}x{text[6:]}".replace("\r", "\r\n"))


@PROPERTY
@given(st.lists(st.tuples(STORY, STORY, STORY, st.booleans()), min_size=1, max_size=4), st.integers(1, 40))
def test_any_rows_survive_any_format(tmp_path, monkeypatch, rows, block):
    monkeypatch.setattr(json_rows, "BLOCK", block)  # an array's rows straddle the blocks that it is read in
    expected = [Triple(*map(clean_story, row[:3]), row[3]) for row in rows]
    for form, write in WRITERS.items():
        assert read(tmp_path, write(rows)) == expected, form


@pytest.mark.parametrize("form", ["jsonl", "indented", "array", "semicolons"])
def test_a_file_cut_anywhere_gives_whole_rows_or_an_error(tmp_path, form):
    content = WRITERS[form](ROWS).encode()
    for end in range(0, len(content), 3):
        try:
            triples = read(tmp_path, content[:end])
        except NarSimError:
            continue
        assert triples == TRIPLES[: len(triples)]


@PROPERTY
@given(st.sampled_from(list(WRITERS)), st.integers(0, 300), st.integers(0, 8), st.binary(max_size=6))
def test_damage_gives_valid_rows_or_a_short_message(tmp_path, form, start, length, noise):
    content = WRITERS[form](ROWS).encode()
    try:
        triples = read(tmp_path, content[:start] + noise + content[start + length :])
    except NarSimError as error:
        assert all(line.isprintable() and len(line) < 500 for line in str(error).split("\n"))
        assert str(tmp_path) in str(error)
    else:
        assert triples and all(clean_story(story) == story for triple in triples for story in triple.stories)

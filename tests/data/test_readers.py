import json
import tracemalloc
import zipfile

import numpy as np
import pytest

from narsim.data.readers import Prediction, StoryFile, TripleFile, as_triple, read_predictions
from narsim.data.triple import Story, Triple
from narsim.errors import NarSimError
from narsim.files import limits

HEADER = "anchor_text,text_a,text_b,text_a_is_closer\n"
FIELDS = {"anchor_text": "x", "text_a": "y", "text_b": "z", "text_a_is_closer": True}


def line(**changes):
    return json.dumps(FIELDS | changes) + "\n"


@pytest.fixture
def save(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def save(content, name="in"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    return save


def refusal(path, reader=TripleFile, **options):
    with pytest.raises(NarSimError) as caught:
        reader(path, **options)
    return str(caught.value)


def test_a_row_keeps_its_id_origin_and_other_columns(save):
    file = TripleFile(save("\n" + line(id=7, votes=[True]) + line(ID="k") + line()), labelled=True)
    assert (len(file), file.skipped, file.name) == (3, 0, "in")
    assert [(t.id, t.origin, t.extra) for t in file] == [
        (7, "in, line 2", {"votes": [True]}),
        ("k", "in, line 3", {}),
        (None, "in, line 4", {}),
    ]


def test_label_spellings(save):
    yes, no = (
        [True, "true", "TRUE", 1, "1", 1.0, " Yes ", "A"],
        [False, "false", "FALSE", 0, "0", 0.0, "no", "b"],
    )
    file = TripleFile(save("".join(line(text_a_is_closer=label) for label in yes + no)), labelled=True)
    assert [triple.label for triple in file] == [True] * 8 + [False] * 8


def test_labels_are_ignored_unless_asked_for(save):
    triples = list(TripleFile(save(line(text_a_is_closer="maybe") + line()), columns={"label": "absent"}))
    assert triples == [Triple("x", "y", "z")] * 2
    assert next(iter(TripleFile("in"))).extra == {}


def test_the_contrastive_layout_puts_the_similar_story_first(save):
    file = TripleFile(save("model,dissimilar_story,anchor_story,similar_story\nm,z,x,y\n"), labelled=True)
    assert list(file) == [Triple("x", "y", "z", True)]


def test_column_names_can_be_set(save):
    columns = {"anchor": "Source", "a": "b", "b": "a", "label": "gold", "id": "Nº", "text": None}
    file = TripleFile(save("Nº,source,a,b,gold\n4,x,z,y,no\n"), labelled=True, columns=columns)
    assert list(file) == [Triple("x", "y", "z", False, "4")]
    assert "columns.ancor is not a setting" in refusal("in", columns={"ancor": "source"})
    assert "column key is missing" in refusal("in", columns={"anchor": "source", "id": "key"})
    assert "has another role" in refusal("in", columns={"anchor": "source", "a": "source"})


FAULTS = [
    (line() + "\n" + line()[:30], "line 3: the row is cut off"),
    (line() + line()[:-2], "line 2: the row is cut off"),
    (line() + line().replace(",", ""), "line 2: the row is not valid JSON"),
    (line() + "[1, 2]", "line 2: the row is [1, 2], not an object"),
    (line(text_a=None), "line 1: the story 'text_a' is missing or null"),
    (line(text_b=" "), "line 1: the story 'text_b' is empty"),
    (line(text_b=["z"]), "line 1: the story 'text_b' is not text"),
    (line(text_b="z" * 200_001), "line 1: the story 'text_b' has 200,001 characters"),
    (line() + line().replace("text_b", "other"), "line 2: the column text_b is missing"),
    (line(text_a_is_closer=2), "line 1: the label 2 is unreadable"),
    (line(text_a_is_closer=None), "line 1: the label is missing"),
    (line().replace("{", '{"text_a": "w", '), "line 1: the key 'text_a' appears twice"),
    (line(Text_A="w"), "line 1: ambiguous header: 'text_a' and 'Text_A'"),
    (line(deep=0).replace("0", "[" * 50 + "]" * 50), "line 1: the row is nested deeper"),
    (line(deep=0).replace("0", "[" * 100_000), "line 1: the row is nested deeper"),
    ("[" * 100_000, "line 1: the row is nested deeper"),
    (line(n=0).replace("0", "1" * 5000), "line 1: the row holds a number with thousands of digits"),
    (f"[\n{line()},\n{line(text_a='')}]", "line 4: the story 'text_a' is empty"),
    (f"[\n{line()},\n{line()}", "line 5: the array is cut off"),
    (f"[\n{line()}{line()}]", "line 3: a comma is missing"),
    (HEADER + '"x\nx",y,z,1\n\nx,,z,1\n', "line 5: the story 'text_a' is empty"),
    (HEADER + "x,y,z,1\nx,y", "line 3: the row has 2 of the header's 4 cells"),
    (HEADER + 'x,y,z,1\nx,"y,z,1\nx,y,z,1\n', "line 3: the row is cut off, or a quote"),
    (HEADER + 'x,"y" he said,z,1\n', "line 2: a quoted cell goes on"),
    (HEADER + "x,y, then,z,1\n", "line 2: the row has more cells than the header"),
    ("anchor,a,b,label,note\nx,y,z,1,\nx,y,z,1,1,\n", "line 3: the row has more cells than the header"),
    ("Title\nanchor,text_a,Text A,b,label\nx,y,w,z,1\n", "line 2: ambiguous header"),
    ("anchor,a,b\nx,y,z\n", "line 1: the column text_a_is_closer is missing"),
    ("one,two\nx,y\n", "(found 'one', 'two'); name yours with columns.anchor=NAME"),
    (
        (HEADER + "é,é,é,1\n").encode() + b"\xe9,y,z,1\n",
        "line 3: the text is damaged, cut off or of mixed encodings",
    ),
    ((HEADER + "x,y,crème,1\n").encode("mac-roman") + b"\n", "line 2: the text is damaged"),
    ((line() + line()).encode("utf-16")[:-11], "line 2: the text is damaged, cut off"),
    *((empty, ": is empty") for empty in ["", "\ufeff \r\n", "[]", HEADER]),
    (b"\x1f\x8b\x08", "the gzip file is damaged or cut off"),
    (b"PAR1 and no more", "the Parquet file is damaged or cut off"),
    (b"\xd0\xcf\x11\xe0", "old or password-protected"),
    (bytes(200), "not a text file"),
    (b"PK\x03\x04 and no more", "damaged or cut off"),
]


@pytest.mark.parametrize(("content", "message"), FAULTS, ids=[message for _, message in FAULTS])
def test_a_fault_is_named_with_its_file_and_line(save, content, message):
    said = refusal(save(content), labelled=True)
    assert said.startswith("in") and message in said
    assert len(said) < 200


def test_paths(save, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    assert len(TripleFile("~/" + save(line()))) == len(TripleFile(save(line(), "~no such user.jsonl"))) == 1
    assert refusal("absent") == "absent: no such file"
    assert "is a folder" in refusal("~")
    assert "cannot be read" in refusal("x" * 300)


def test_several_bad_rows_are_listed_at_once(save):
    lines = refusal(save(line() + line(text_a="") * 7)).splitlines()
    assert lines[:5] == [f"in, line {n}: the story 'text_a' is empty" for n in range(2, 7)]
    assert lines[5:] == ["in has 7 bad rows in all"]


def test_bad_rows_can_be_skipped_and_are_counted(save, caplog):
    file = TripleFile(save(line(id=1) + line(text_a=None) + "{oops\n" + line(id=2)), skip_bad=True)
    assert (len(file), file.skipped, [triple.id for triple in file]) == (2, 2, [1, 2])
    assert caplog.text.count("Skipped 2 of the 4 rows") == 1
    assert "is empty" in refusal(save(line(text_a="")), skip_bad=True)


def test_text_that_is_not_english_gets_one_warning(save, caplog):
    file = TripleFile(save(line() + line(text_b="Старый король теряет корону.") * 2))
    assert len(list(file)) == 3
    assert len(caplog.records) == 1 and "in, line 2: the text is not English (2 of 3 rows)" in caplog.text


@pytest.mark.parametrize("rows", [1, 3])
def test_a_file_that_changes_after_its_check_is_an_error(save, rows):
    file = TripleFile(save(line() * 2))
    save(line() * rows)
    with pytest.raises(NarSimError, match="changed while"):
        list(file)


def peak_megabytes(work):
    tracemalloc.start()
    try:
        return work(), tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("start", ['{"text_a": "', '[{"text_a": "', HEADER, HEADER + '"\n'])
def test_an_endless_row_is_refused_in_little_memory(save, monkeypatch, start):
    monkeypatch.setattr(limits, "ROW_CHARACTERS", 100_000)
    save(start + ("x" * 999 + "\n" * start.endswith('"\n')) * 20_000)
    said, peak = peak_megabytes(lambda: refusal("in"))
    assert "longer than the limit" in said and peak < 8


@pytest.mark.parametrize("form", ["jsonl", "array", "csv"])
def test_memory_does_not_grow_with_the_file(save, form):
    story = "y" * 50_000
    row = line(text_a=story)
    save(
        {"jsonl": row * 300, "array": f"[{','.join([row] * 300)}]", "csv": HEADER + f"x,{story},z,1\n" * 300}[
            form
        ]
    )
    count, peak = peak_megabytes(lambda: len(TripleFile("in")))
    assert count == 300 and peak < 8


@pytest.mark.parametrize("reader", [TripleFile, read_predictions])
def test_an_archive_is_refused_by_its_unpacked_size(save, monkeypatch, reader):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 1_000_000)
    with zipfile.ZipFile("in", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("track_a.jsonl", b" " * 1_000_001)
    assert "unpacks to more than the limit of 1 MB" in refusal("in", reader)


@pytest.mark.parametrize(
    "content",
    [
        '{"text": "One, two."}\n{"text": "\\"Go,\\" he said; go."}\n',
        '["One, two.", "\\"Go,\\" he said; go."]',
        'text\n"One, two."\n"""Go,"" he said; go."\n',
        'Text\nOne, two.\n"Go," he said; go.\n',
        'Story\nyear;Summary\n1;One, two.\n2;"""Go,"" he said; go."\n',
    ],
)
def test_story_files(save, content):
    assert list(StoryFile(save(content))) == [Story("One, two."), Story('"Go," he said; go.')]


def test_a_story_that_names_a_column_is_no_header(save):
    assert len(StoryFile(save("text\nFirst.\nShe writes a poem, story, and song.\nLast.\n"))) == 3


def test_a_folder_of_stories(save):
    save("Café,\r\nat last.".encode("cp1252"), "tales/b.TXT")
    save("First.".encode("utf-16"), "tales/a/z.md")
    save(b"\0", "tales/._b.txt")
    save(b"\0", "tales/cover.png")
    assert list(StoryFile("tales")) == [Story("First.", "a/z.md"), Story("Café, at last.", "b.TXT")]
    save("", "tales/c.txt")
    assert refusal("tales", StoryFile) == "tales/c.txt: the story is empty"
    save("", "pictures/cover.png")
    assert "no text files" in refusal("pictures", StoryFile)


def test_predictions_from_files_and_zips(save):
    details = '{"text_a_is_closer": false, "probability": 0.25, "decided_by": "ranker", "contributions": {}}'
    assert read_predictions(save(details)) == [Prediction(False, 0.25, "ranker")]
    with zipfile.ZipFile("good.zip", "w") as good, zipfile.ZipFile("bad.zip", "w") as bad:
        good.writestr("track_a.jsonl", '{"text_a_is_closer": true}\n')
        bad.writestr("folder/track_a.jsonl", "")
    assert read_predictions("good.zip") == [Prediction(True)]
    assert "no track_a.jsonl at its root" in refusal("bad.zip", read_predictions)
    assert "probability 25 is not" in refusal(save(details.replace("0.25", "25")), read_predictions)


def test_as_triple_takes_every_shape():
    plain = Triple("x", "y", "z")
    assert as_triple((" x", "y\n", "z")) == as_triple(np.array(["x", "y", "z"])) == plain
    assert as_triple({"Anchor": "x", "a": "y", "b": "z", "label": "?"}) == plain
    assert as_triple(FIELDS | {"id": 3}) == as_triple(Triple("x\xa0", "y", "z", True, 3))
    assert as_triple(FIELDS).label is True


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("xyz", "three stories"),
        (["x", "y"], "three stories"),
        ({"x", "y", "z"}, "three stories"),
        (None, "three stories"),
        (("x", "y", ""), "story B is empty"),
        ({"anchor": "x", "a": "y"}, "text_b is missing"),
    ],
)
def test_as_triple_refuses_the_rest(row, message):
    with pytest.raises(NarSimError, match=message):
        as_triple(row)

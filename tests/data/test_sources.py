import itertools
import sqlite3
from collections import namedtuple
from dataclasses import make_dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pydantic
import pytest

from narsim.data.sources import read_stories, read_triples, stream_triples
from narsim.data.triple import Story, Triple
from narsim.errors import NarSimError
from tests.support import needs_official_data, write_rows

ROWS = [
    {"text_b": "z", "id": 1, "anchor_text": "x", "text_a": " y", "label": True, "year": 1999},
    {"text_b": "w", "id": 2, "anchor_text": "u", "text_a": "v", "label": False, "year": 2001},
]
TRIPLES = [Triple("x", "y", "z", True, 1), Triple("u", "v", "w", False, 2)]


def by_column(rows):
    return {name: [row[name] for row in rows] for name in rows[0]}


def from_database(rows):
    database = sqlite3.connect(":memory:")
    database.row_factory = sqlite3.Row
    pd.DataFrame(rows).to_sql("rows", database, index=False)
    return database.execute("select * from rows")


def instances(make):
    return lambda rows: [make(list(rows[0]))(**row) for row in rows]


HOLDERS = {
    "list": list,
    "iterator": iter,
    "columns": by_column,
    "arrays": lambda rows: {name: np.array(cells) for name, cells in by_column(rows).items()},
    "pandas": pd.DataFrame,
    "indexed": lambda rows: pd.DataFrame(rows).convert_dtypes().set_index("id"),
    "series": pd.Series,
    "iterrows": lambda rows: (row for _, row in pd.DataFrame(rows).iterrows()),
    "itertuples": lambda rows: pd.DataFrame(rows).itertuples(index=False),
    "records": lambda rows: pd.DataFrame(rows).to_records(index=False),
    "arrow": pa.Table.from_pylist,
    "database": from_database,
    "dataclasses": instances(lambda names: make_dataclass("Row", names)),
    "pydantic": instances(lambda names: pydantic.create_model("Row", **dict.fromkeys(names, (object, ...)))),
}


@pytest.mark.parametrize("holder", HOLDERS)
def test_a_keyed_object_is_read_by_its_field_names(holder):
    triples = read_triples(HOLDERS[holder](ROWS), labelled=True)
    assert (len(triples), list(triples), list(triples)) == (2, TRIPLES, TRIPLES)
    assert [triple.extra for triple in triples] == [{"year": 1999}, {"year": 2001}]
    assert list(stream_triples(HOLDERS[holder](ROWS))) == TRIPLES
    stories = read_stories(HOLDERS[holder](ROWS), columns={"text": "Text B"})
    assert [(story.text, story.id, story.extra["year"]) for story in stories] == [
        ("z", 1, 1999),
        ("w", 2, 2001),
    ]


@pytest.mark.parametrize("holder", [list, tuple, iter, np.array, pd.Series, pa.array])
def test_plain_stories(holder):
    assert list(read_stories(holder(["One. ", "Two."]))) == [Story("One."), Story("Two.")]


def test_rows_in_order_may_end_with_a_label():
    rows = [("x", "y", "z", "A"), Triple("u", " v", "w", False), namedtuple("Row", "p q r s")(*"xyz", 0)]
    assert [triple.label for triple in read_triples(rows, labelled=True)] == [True, False, False]
    assert len(read_triples([])) == len(read_stories([])) == 0
    assert read_triples([*rows, ("x", "y", "z")], labelled=True, skip_bad=True).skipped == 1


@pytest.mark.parametrize(
    ("read", "source", "message"),
    [
        (read_triples, [("x", "y", "z"), ("x", "y", "")], "^Triple 2: story B is empty$"),
        (read_triples, ("x", "y", "z"), "^Triple 1: a triple is three stories"),
        (read_triples, ROWS[0], r"pass \[row\]"),
        (read_triples, pd.DataFrame([[*"wxyz"]], columns=["anchor", "a", "a", "b"]), "ambiguous"),
        (read_stories, [None], "^Story 1: the story is missing or null$"),
        (read_stories, pd.DataFrame({"text": ["x", None]}, dtype="string"), "^Story 2: .* missing"),
        (read_stories, pd.DataFrame({"body": ["x"]}), "the column text is missing"),
        (read_stories, pd.Series({"title": "x", "text": "y"}), r"pass \[row\]"),
        (read_stories, {"first": "One.", "second": "Two."}, "not a list of rows"),
        (read_stories, {"id": [1], "text": ["x", "y"]}, "differ in length"),
        (read_stories, None, "NoneType cannot be read"),
    ],
)
def test_the_rest_is_refused(read, source, message):
    with pytest.raises(NarSimError, match=message):
        read(source)


def test_a_stream_takes_one_row_at_a_time():
    stream = stream_triples(itertools.chain([("x", "y", "z")], itertools.repeat(("x", "y", None))))
    assert next(stream) == Triple("x", "y", "z")
    with pytest.raises(NarSimError, match=r"^Triple 2: story B is missing"):
        next(stream)


def test_column_names_are_for_the_users_own_data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = read_triples("example", columns={"anchor": "mine"})
    assert len(example) == 40 and read_triples(example) is example
    assert {story.text for story in read_stories("example")} == {s for t in example for s in t.stories}
    write_rows("example", [{"mine": "x", "a": "y", "b": "z"}])
    assert list(read_triples("example", columns={"anchor": "mine"})) == [Triple("x", "y", "z")]


@needs_official_data
def test_a_splits_name_stands_for_its_stories():
    assert len(read_stories("sample", columns={"text": "mine"})) == 108

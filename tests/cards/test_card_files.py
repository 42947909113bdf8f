import json

import pandas as pd
import pytest

from narsim.cards.card import Card
from narsim.cards.files import read_cards
from narsim.errors import NarSimError
from tests.support import write_rows

TEXT = "A king dies. His café closes."
ROW = {"text": TEXT, "theme": "Loss", "course": "A ruler dies.", "outcome": "All is over", "ending": "tragic"}
CARD = Card("Loss", "A ruler dies.", "All is over", "tragic", ("grief", "rise-and-fall"))
SAVERS = {
    "cards.csv": lambda frame, path: frame.to_csv(path, index=False, sep=";", encoding="cp1252"),
    "cards.tsv": lambda frame, path: frame.to_csv(path, index=False, sep="\t", encoding="utf-16"),
    "cards.xlsx": lambda frame, path: frame.to_excel(path, index=False),
    "cards.parquet": lambda frame, path: frame.to_parquet(path),
    "cards.json": lambda frame, path: frame.to_json(path, orient="records"),
    "cards.jsonl.gz": lambda frame, path: frame.to_json(path, orient="records", lines=True),
}


@pytest.mark.parametrize("name", SAVERS)
def test_every_format_gives_the_same_card(tmp_path, name):
    frame = pd.DataFrame([ROW | {"motifs": list(CARD.motifs)}])
    SAVERS[name](frame, tmp_path / name)
    assert read_cards([tmp_path / name]) == read_cards([frame]) == {TEXT: CARD}


@pytest.mark.parametrize(
    "cell", ["grief, rise-and-fall", "Grief; Rise and fall", "grief rise-and-fall", json.dumps(CARD.motifs)]
)
def test_motifs_are_read_as_people_type_them(cell):
    assert read_cards([[ROW | {"motifs": cell, "ending": " Tragic"}]]) == {TEXT: CARD}


def test_cards_are_matched_by_the_cleaned_text():
    assert list(read_cards([[ROW | {"text": "<p>A king dies.[1]</p>\r\n<p>His  café closes.</p>"}]])) == [
        TEXT
    ]


def test_a_later_file_corrects_an_earlier_one_and_a_clash_in_one_is_named(tmp_path, caplog):
    first = write_rows(tmp_path / "a.jsonl", [ROW, ROW | {"theme": "Death", "motifs": ["pirates"]}])
    second = write_rows(tmp_path / "b.jsonl", [ROW | {"theme": "Mourning"}])
    assert read_cards([first, second])[TEXT].theme == "Mourning"
    assert "a.jsonl, line 2 has another card for the story of" in caplog.text
    assert "Dropped 1 unknown motifs" in caplog.text and "b.jsonl" not in caplog.text


@pytest.mark.parametrize(
    ("change", "cause"), [({"ending": "sad"}, "not one of happy"), ({"course": ""}, "the course is empty")]
)
def test_a_bad_card_is_named_by_file_and_line(tmp_path, change, cause):
    with pytest.raises(NarSimError, match=rf"cards.jsonl, line 2: .*{cause}"):
        read_cards([write_rows(tmp_path / "cards.jsonl", [ROW, ROW | change])])

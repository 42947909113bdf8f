"""Whatever a command shows can be encoded, and cannot command the terminal."""

import io
import sys
from pathlib import Path

import pytest

from narsim import NarSim, NarSimError
from tests.support import write_rows

NAME, SPELLED = "a\x1b]0;title\x07\x9b2Jb", r"a\x1b]0;title\x07\x9b2Jb"


def test_control_codes_in_file_names_are_spelled_out(narsim, small, few):
    Path(NAME).mkdir()
    shown = [
        narsim("cache", f"cache.dir={NAME}").out,
        narsim("predict", f"input={few}", f"checkpoint={small}", f"output={NAME}/out.jsonl").err,
        narsim("predict", f"input={NAME}/absent.jsonl", fails=True).err,
    ]
    for text in shown:
        assert SPELLED in text
        assert not {"\x1b", "\x07", "\x9b"} & set(text)
    with pytest.raises(NarSimError) as raised:
        NarSim.load(NAME)
    assert SPELLED in str(raised.value)


@pytest.mark.parametrize(
    ("encoding", "expected"), [("ascii", rb"Zo\xeb \u4f60"), ("cp1252", b"Zo\xeb \\u4f60")]
)
def test_output_that_is_not_utf_8_spells_out_the_rest(narsim, small, monkeypatch, encoding, expected):
    write_rows("corpus.jsonl", [{"text": "The king calls Zoë 你 to his side."}])
    for command in (
        ["search", "corpus=corpus.jsonl", "query=A king calls.", f"checkpoint={small}"],
        ["cache", "cache.dir=Zoë 你"],
    ):
        monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(written := io.BytesIO(), encoding))
        narsim(*command)
        assert expected in written.getvalue()

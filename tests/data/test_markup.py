import html

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from narsim.data.cautions import checked_story
from narsim.data.cleaning import clean_story
from narsim.data.sources import read_stories, read_triples, stream_triples
from narsim.data.triple import Triple
from tests.support import write_rows

STORY = 'Ida Roth finds a key. She says, "Tom & I won\'t tell." They flee.'
PAGE = (
    '<p class="lead">Ida <a href="/wiki/Roth?a=1&b=2" title="R > S">Roth</a> finds a <B>key</B>.<br>She says,'
    "&nbsp;&ldquo;Tom &amp; I won&#39;t tell.&rdquo;</p><P>They flee."
)
BOOK = (
    "The Project Gutenberg eBook of Keys\r\n\r\nFree to all.\r\n\r\n{}\r\n\r\n"
    + STORY
    + "\r\n\r\n{}\r\nDonate."
)
COPIES = [
    PAGE,
    html.escape(PAGE),
    f"<!DOCTYPE html><html><head><title>Keys</title></head><body><nav>Home</nav><!-- ad -->{PAGE}"
    "<script>if (a<b) go()</script><img src=x.png alt='A key' hidden></body></html>",
    STORY.replace(". ", '.<sup class="reference"><a href="#n">&#91;1&#93;</a></sup> '),
    'Ida Roth[1] finds a key.[2][3][a] She says,[note 4] "Tom & I won\'t tell."[5, 6]:\u200a12 They flee.[b]',
    'Ida Roth[who?] finds a key. [12] She says, "Tom & I won\'t tell." They flee [citation needed].',
    BOOK.format(*(f"*** {edge} OF THE PROJECT GUTENBERG EBOOK KEYS ***" for edge in ["START", "END"])),
    BOOK.format(
        "***START OF THIS PROJECT GUTENBERG EBOOK THE\r\nKEYS***\r\n\r\nProduced by Ann Lee and\r\nothers.",
        "End of Project Gutenberg's Keys, by A. Roth\r\n\r\n*** END OF THIS PROJECT GUTENBERG EBOOK KEYS ***",
    ),
]


@pytest.mark.parametrize("copy", COPIES, ids=range(len(COPIES)))
def test_a_copy_gives_the_clean_story_and_one_note(copy, caplog):
    assert [story.text for story in read_stories([STORY, copy, copy])] == [STORY] * 3
    [note] = caplog.messages
    assert note.startswith("Story 2: removed ") and note.endswith("(2 of 3 rows).")


@pytest.mark.parametrize(
    "prose",
    [
        'He [the king] walk[s] to room [12] in [1999], says "[t]he end [...]" and "[a] lie" [sic].',
        "She proves x < y, a<b and c>d, a<p and q>r, and writes x[1] <3 for AT&T; R&D &notice; it.",
        "<Run>, the dragon thinks. <I am here> He signs <name> as <ida@example.org>.",
        "She reads Project Gutenberg all night. It is the end of the Project Gutenberg she knew.",
    ],
)
def test_prose_keeps_its_brackets(prose, caplog):
    assert checked_story(prose, "the query") == prose and not caplog.text


@given(st.lists(st.sampled_from([*"<>[]1a. \n&;", "<p>", "</i>", "<i>", "&lt;", "&amp;", "[1]", "who?"])))
def test_cleaning_twice_changes_nothing(pieces):
    story = clean_story("".join(["Ida", *pieces]))
    assert clean_story(story) == story


@pytest.mark.parametrize("shape", [tuple, iter, np.array, lambda stories: Triple(*stories)])
def test_python_rows_are_noted_too(shape, caplog):
    for read in [read_triples, stream_triples]:
        caplog.clear()
        assert list(read([shape([PAGE, "x.[1]", "y"])])) == [Triple(STORY, "x.", "y")]
        assert caplog.messages == ["Triple 1: removed HTML, note marks such as [1] from the text."]


def test_markup_in_another_column_is_no_concern(tmp_path, caplog):
    [story] = read_stories(write_rows(tmp_path / "in", [{"text": STORY, "page": "<p>Keys</p>"}]))
    assert story.extra == {"page": "<p>Keys</p>"} and not caplog.text


@pytest.mark.parametrize("text", [STORY.lower(), STORY.upper()])
def test_one_letter_case_gets_one_warning(text, caplog):
    triples = list(read_triples([(STORY, text, text), (text, STORY, STORY)]))
    assert list(read_triples(triples)) == triples and checked_story(text, "the query") == text
    assert [message.partition(". ")[0] for message in caplog.messages] == [
        "Triple 1: the text is all in one letter case (2 of 2 rows)",
        "The query: the text is all in one letter case",
    ]

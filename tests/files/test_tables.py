"""Tables with stray quotes or no header: every row is read, or something is said."""

import openpyxl
import pytest

from narsim.data.readers import StoryFile, TripleFile
from narsim.data.triple import Triple
from narsim.errors import NarSimError

STRAY = ['"Flee! cries the hen.', "A king falls.", 'The fox goes hungry."', "A dog waits."]
STORIES = ["Ida, a nurse, finds a key.", '"Go," he says; she stays.', "It costs 1,000 crowns, or a life."]


@pytest.fixture
def texts(tmp_path):
    def texts(content, name="in", **columns):
        (tmp_path / name).write_text(content)
        return [story.text for story in StoryFile(tmp_path / name, columns=columns)]

    return texts


def numbered(stories, delimiter="\t"):
    return "".join(f"{n}{delimiter}{story}\n" for n, story in enumerate(stories, 1))


@pytest.mark.parametrize("delimiter", "\t,;|")
def test_a_stray_quote_joins_no_rows(texts, delimiter):
    assert texts(f"id{delimiter}text\n" + numbered(STRAY, delimiter)) == STRAY
    assert texts(numbered(STRAY, delimiter), text=2) == STRAY


@pytest.mark.parametrize("stories", [STRAY[:2], [*STRAY, 'She writes "" and stops.']])
def test_other_quotes_in_an_unquoted_tsv(texts, stories):
    assert texts("text\tyear\n" + "".join(f"{story}\t1999\n" for story in stories)) == stories


@pytest.mark.parametrize(
    "content",
    [
        'id\ttext\n1\t"Once there was\n\ta king, who fell."\n',
        'id,text\n1,"Once there was\na king, who fell."\n',
        'text,id\n"Once there was\na king, who fell.",1\n',
    ],
)
def test_a_quoted_story_may_have_several_lines(texts, caplog, content):
    assert texts(content) == ["Once there was a king, who fell."] and not caplog.text


@pytest.mark.parametrize(
    ("content", "warning"),
    [
        ("text\n" + "\n".join(STRAY), "line 2: quotes join several lines"),
        ("id,text\n" + numbered([*STRAY, '"One, two."'], ","), "line 2: quotes join several lines"),
        ('text\nA king falls.\n""\nA dog waits.\n', "line 3: the row is empty"),
        (
            "myth\tA king falls.\nplot\tA dog waits.\ntale\tA hen runs.\n",
            "line 2: this is taken for the header",
        ),
    ],
)
def test_a_row_that_may_be_lost_is_named_once(texts, caplog, content, warning):
    texts(content)
    assert caplog.text.count(warning) == 1


def test_a_folder_says_what_it_leaves_out(tmp_path, caplog):
    for name in ["one.txt", "two.docx", ".hidden"]:
        (tmp_path / name).write_text("A king falls.")
    assert len(StoryFile(tmp_path)) == 1 and "left out 1: ['two.docx']" in caplog.text


@pytest.mark.parametrize(
    ("content", "column"),
    [
        (numbered(STORIES), 2),
        (
            numbered(
                ('"{}"'.format(story.replace('"', '""').replace(" a ", "\na ")) for story in STORIES), ","
            ),
            2,
        ),
        ("\n\n".join(STORIES), 1),
    ],
)
def test_a_missing_header_is_named_with_the_setting_that_reads_the_file(texts, content, column):
    with pytest.raises(NarSimError, match=f"line 1: the header is missing.* columns.text={column}"):
        texts(content)
    assert texts(content, text=column) == STORIES


def test_lines_of_text_are_read_whole(texts):
    assert texts("\n".join(STRAY), "in.txt", text="1") == STRAY
    assert texts("Ida, a nurse, wins.\nBo, a cook, loses.", text=1) == [
        "Ida, a nurse, wins.",
        "Bo, a cook, loses.",
    ]


def test_a_header_is_not_read_as_a_story(texts):
    assert texts("2\t1\n" + numbered(STORIES), text=1) == STORIES
    with pytest.raises(NarSimError, match=r"looks like a header; .* columns\.text='body'"):
        texts("no\tbody\n" + numbered(STORIES), text=2)


def test_a_workbook_of_triples_with_no_header(tmp_path):
    book = openpyxl.Workbook()
    book.active.append([7, *STRAY[1:], "B"])
    book.save(tmp_path / "in.xlsx")
    with pytest.raises(NarSimError, match=r"columns\.anchor=2 columns\.a=3 columns\.b=4"):
        TripleFile(tmp_path / "in.xlsx")
    columns = {"id": 1, "anchor": 2, "a": 3, "b": 4, "label": 5}
    triples = TripleFile(tmp_path / "in.xlsx", labelled=True, columns=columns)
    assert list(triples) == [Triple(*STRAY[1:], False, 7)]

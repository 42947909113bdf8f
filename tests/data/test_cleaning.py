import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from narsim.data.cleaning import clean_story, is_english
from narsim.errors import NarSimError

CLEAN = 'Zoë\'s café burns. "Fine..." she says.'


@pytest.mark.parametrize(
    "messy",
    [
        CLEAN,
        "Zoë\u2019s café burns. \u201c\u200bFine\u2026\u201d she says.",
        unicodedata.normalize("NFD", CLEAN),
        unicodedata.normalize("NFD", CLEAN).replace("e\u0301", "e\u200d\u0301"),
        *(
            CLEAN.replace(" ", space)
            for space in ["\xa0", "\u202f", "\u3000", "\r\n", " \t ", "\u2028", "\x85"]
        ),
        *(
            CLEAN.replace("ur", f"u{unseen}r")
            for unseen in ["\xad", "\ufeff", "\ud83d", "\udc80", "\0", "\x1b[0m"]
        ),
        f"\n  {CLEAN}\r\n",
    ],
    ids=ascii,
)
def test_every_spelling_gives_the_same_story(messy):
    assert clean_story(messy) == CLEAN


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (None, "missing or null"),
        (float("nan"), "missing or null"),
        ("", "empty"),
        (" \u200b\xa0\n", "empty"),
        (12, "not text"),
        (["a story"], "not text"),
        (b"a story", "not text"),
        ("#NAME?", "spreadsheet error"),
        pytest.param("x" * 200_001, "200,001 characters; the limit is 200,000", id="long"),
        pytest.param("a" + "\u0301\u0316" * 90_000, "accents", id="quadratic"),
    ],
)
def test_a_bad_story_is_refused_with_its_cause(value, cause):
    with pytest.raises(NarSimError, match=cause):
        clean_story(value)


def test_the_longest_story_keeps_its_ending():
    story = "é" * 199_995 + " end."
    assert clean_story(story) == story


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(st.text(st.characters() | st.sampled_from("e \n\u0301\u0316\u200b\ud800\u2019\ufb01\u2026")))
def test_cleaning_is_idempotent_and_blind_to_decomposition(text):
    clean = clean_story(f"x{text}")
    assert clean_story(clean) == clean
    assert clean_story(unicodedata.normalize("NFD", f"x{text}")) == clean
    assert clean.encode().decode().split(" ") == clean.split()


@pytest.mark.parametrize(
    "text",
    [
        "Revenge",
        "1984",
        "A KING LOSES HIS CROWN AND DIES",
        "boy meets girl boy loses girl boy wins girl back war breaks everyone dies",
        "Juan de la Cruz y Ortega leaves Los Angeles for the sea.",
        "Renée meets Zoë in a café.",
        "The poet 李白 drinks with the moon.",
    ],
)
def test_english_passes(text):
    assert is_english(text)


@pytest.mark.parametrize(
    "text",
    [
        "Ein alter König verliert seine Krone und stirbt in der Fremde.",
        "Un vieux roi perd sa couronne et meurt dans la misère.",
        "Un viejo rey pierde su corona y muere en el exilio.",
        "Старый король теряет корону.",
        "老国王失去了王冠。",
        "Starý král ztratí svou korunu a umírá sám ve vyhnanství, jeho syn vládne.",
    ],
)
def test_other_languages_are_noticed(text):
    assert not is_english(text)

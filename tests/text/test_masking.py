import pytest
from hypothesis import given
from hypothesis import strategies as st

from narsim.text.masking import mask


def masked(text):
    return " ".join(mask(text).sentences)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Anna Berg (Liv Holm) meets Dr. Quist in Oslo.", "someone meets someone in somewhere."),
        ("In 1943 a young Polish nurse hides Émile's son.", "a young nurse hides someone's son."),
        ("Later, King Ottokar fights the Germans.", "Later, King someone fights the people."),
        ("She marries Rose. Rose leaves.", "She marries someone. someone leaves."),
        ("Soldiers return after World War II.", "Soldiers return after World War II."),
        ("He sails to the United States.", "He sails to somewhere."),
        ("A MAN LOSES HIS WAY.", "a man loses his way."),
        ("no names at all", "no names at all"),
        ("1984", "1984"),
    ],
)
def test_masking_worked_by_hand(text, expected):
    assert masked(text) == expected


names = st.from_regex(r"(Zor|Quen|Ürs)[aeiou][kvx]{2}o", fullmatch=True)


@given(names, names, names)
def test_renaming_changes_nothing(hero, rival, town):
    story = f"{hero} works at a mill. When {rival} cheats {hero}, she settles in {town}ia."
    assert masked(story) == "someone works at a mill. When someone cheats someone, she settles in somewhere."


@given(
    st.lists(
        st.sampled_from(["Mr.", "Ann", "In", "1999", "ran.", "(Bo)", "the", "Dutch", "!", "É"]), min_size=1
    )
)
def test_sentences_stay_aligned_and_none_is_lost(words):
    result = mask(" ".join(words))
    assert " ".join(result.original) == " ".join(words)
    assert len(result.sentences) == len(result.original)
    assert all(result.sentences)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("He owes 1500 dollars.", "He owes 1500 dollars."),
        ("He steals $2000 in 1999.", "He steals $2000."),
        ("She leads 1200 soldiers on a 1000-mile march.", "She leads 1200 soldiers on a 1000-mile march."),
        ("In 1914 soldiers come.", "soldiers come."),
        ("The war of 1812 is lost.", "The war is lost."),
    ],
)
def test_quantities_stay_and_years_go(text, expected):
    assert mask(text, keep_quantities=True).sentences == (expected,)


def test_old_checkpoints_mask_as_they_did():
    assert masked("He owes 1500 dollars.") == "He owes dollars."

import pytest

from narsim.text.components import select
from narsim.text.lexicon import hits, word_list
from narsim.text.roles import with_roles
from narsim.text.sentences import split_sentences

STORY = [
    "A miller has a daughter.",
    "They own a small mill by a slow river.",
    "Bandits attack.",
    "She fears them.",
    "She escapes.",
    "The mill stands empty for many winters.",
    "Finally she comes home to the village.",
]


def test_sentences_follow_the_papers_regex():
    assert split_sentences(" Run!  Why?\nMr. Fox ran 3.5 miles ") == [
        "Run!",
        "Why?",
        "Mr.",
        "Fox ran 3.5 miles",
    ]


@pytest.mark.parametrize(
    ("component", "expected"), [("plot", [2, 4]), ("emotion", [3]), ("theme", [2, 3, 4]), ("outcome", [6])]
)
def test_components_worked_by_hand(component, expected):
    assert select(component, STORY) == expected


@pytest.mark.parametrize("component", ["plot", "emotion", "theme", "outcome"])
def test_an_empty_component_falls_back(component):
    quiet = ["A table.", "A chair.", "A lamp.", "A rug."]
    assert select(component, quiet) == ([2, 3] if component == "outcome" else [0, 1, 2, 3])
    assert select(component, ["..."]) == [0]


def test_lists_match_whole_words_inflections_and_phrases():
    assert hits("event", "He FOUGHT, was slain, and the diet left no skill.") == 3
    assert hits("outcome", "As a result, she no longer sings.") == 2


def test_verbnet_adds_only_the_narrative_sense():
    assert {"assassinates", "fled"} <= word_list("event")
    assert "terrified" in word_list("emotion")
    assert not {"try", "move", "spend"} & (word_list("event") | word_list("emotion"))


def test_roles_replace_names_and_label_the_rest():
    assert list(with_roles(["Mary Smith kills the dragon."])) == ["AGENT ACTION kills the PATIENT dragon."]

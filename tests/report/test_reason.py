from dataclasses import replace

from narsim.encoders.settings import ModelSpec
from narsim.features.alignment import Alignment
from narsim.features.length import Length
from narsim.judge.settings import MODES, margin_names
from narsim.model.checkpoint import Checkpoint
from narsim.model.decision import Verdict
from narsim.model.ranker import Term
from narsim.report.legend import JUDGE, legend_of
from narsim.report.reason import in_words

CHECKPOINT = Checkpoint({"length #1": Length(), "alignment #1": Alignment(ModelSpec("any"))})


def said(is_a, by="ranker", checkpoint=CHECKPOINT, **shares):
    return in_words(Verdict(is_a, 0.5, by, shares), legend_of(checkpoint, shares))


def test_the_reason_follows_the_largest_shares_and_owns_up_to_length():
    assert said(False, length=-0.5, alignment=0.3, mine=-0.05) == (
        "Mainly because it is the longer story. In A's favour, its words match the anchor's better. "
        "Without “length”, A would be closer."
    )
    assert said(True, length=-0.05, alignment=0.3, mine=0.4) == (
        "Mainly because it scores higher on “mine”, and its words match the anchor's better."
    )


def test_a_negative_weight_does_not_claim_a_higher_score():
    contrary = replace(CHECKPOINT, ranker={"length #1": Term(1, -1)})
    assert "longer" not in said(True, checkpoint=contrary, length=1)


def test_the_judge_overrules_the_features_or_joins_them():
    assert said(False, "cascade", alignment=0.3).endswith("stands. The features would have chosen A.")
    joined = said(False, "cascade", alignment=-0.3, vote_forward=-0.2, vote_swapped=-0.2)
    assert joined == "Mainly because the judge prefers it, and its words match the anchor's better."
    assert JUDGE.keys() == {name for mode in MODES for name in margin_names(mode)}


def test_an_exact_tie_claims_no_reason():
    assert "exact tie" in said(True, alignment=0.0)

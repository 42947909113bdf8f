from types import SimpleNamespace

import numpy as np
import pytest

from narsim.data.readers import Prediction
from narsim.data.triple import Triple
from narsim.evaluation.baselines import baseline, jaccard
from narsim.evaluation.breakdowns import find_breakdowns
from narsim.evaluation.comparison import by_confidence, paired_tests
from narsim.evaluation.systems import System, variants
from narsim.features.length import Length
from narsim.model.checkpoint import Checkpoint
from narsim.model.decision import Verdict
from narsim.model.ranker import Term
from tests.support import MINILM


def saying(*probabilities):
    return System.of_verdicts("it", [Prediction(p > 0.5, p) for p in probabilities])


def all_a(count):
    return np.ones(count, dtype=bool)


def test_calibration_worked_by_hand():
    system = saying(0.55, 0.45, 0.95, 1.0)
    low, high = by_confidence(system, all_a(4))["calibration"]
    assert (low["range"], low["n"], low["accuracy"]) == ([0.5, 0.6], 2, 0.5)
    assert (high["range"], high["n"], high["accuracy"]) == ([0.9, 1.0], 2, 1.0)
    assert [low["confidence"], high["confidence"]] == pytest.approx([0.55, 0.975])
    assert system.summary(all_a(4))["calibration_error"] == pytest.approx((0.05 + 0.025) / 2)


@pytest.mark.parametrize("order", [(0.9, 0.75, 0.25, 0.4), (0.4, 0.25, 0.75, 0.9)])
def test_coverage_keeps_the_surest_and_shares_ties(order):
    coverage = by_confidence(saying(*order), all_a(4))["coverage"]
    assert [point["accuracy"] for point in coverage] == pytest.approx([1, 0.75, 2 / 3, 0.5])


@pytest.mark.parametrize("second", [Prediction(False, 0.8), Prediction(False, None)])
def test_unusable_probabilities_give_no_auc(second, caplog):
    measured = System.of_verdicts("odd", [Prediction(True, 0.9), second]).summary(all_a(2))
    assert (measured["accuracy"], measured["auc"]) == (0.5, None)
    assert "odd: its probabilities are ignored" in caplog.text


def test_only_the_users_systems_are_tested():
    good, twin = (System(name, "system", np.ones(8)) for name in ("good", "twin"))
    others = [baseline("chance", [None] * 8, None), System("bad", "baseline", np.zeros(8))]
    tests = {(t["system"], t["against"]): t for t in paired_tests([good, twin, *others], all_a(8))}
    assert len(tests) == 5 and ("chance", "bad") not in tests
    assert tests["good", "twin"]["p"] == 1
    against_chance = tests["good", "chance"]
    assert [against_chance[key] for key in ("difference", "p", "p_holm")] == pytest.approx(
        [0.5, 2**-7, 5 / 128]
    )


def test_jaccard_ignores_case_and_a_tie_ignores_order():
    assert jaccard("The cat, the hat.", "A CAT") == 0.25
    tie = Triple("x", "a", "b")
    assert baseline("jaccard", [tie, tie.swapped()], None).answers.tolist() == [1, 0]


def test_a_plain_baseline_is_what_sentence_transformers_gives(example, encoders):
    from sentence_transformers import SentenceTransformer

    stories = [story for triple in example[:2] for story in triple.stories]
    rows = SentenceTransformer(MINILM, device="cpu").encode(stories, normalize_embeddings=True)
    expected = (rows[0::3] * (rows[1::3] - rows[2::3])).sum(axis=1)
    assert baseline("minilm", example[:2], encoders).scores == pytest.approx(expected, abs=0.01)


def test_leaving_length_out_changes_only_verdicts_that_the_score_gave():
    features = {"length": Length(), "other": SimpleNamespace(narrative=True)}
    checkpoint = Checkpoint(features, ranker=dict.fromkeys(features, Term(1, 1)))
    shares = {"length": 2.0, "other": -1.0}
    verdicts = [Verdict(True, 0.7, by, shares) for by in ("ranker", "tiebreak", "cascade")]
    verdicts.append(Verdict(True, 0.7, "cascade", shares | {"vote_forward": 0.1}))
    (system,) = variants(SimpleNamespace(checkpoint=checkpoint), [Triple("x", "a", "b")] * 4, verdicts)
    assert (system.name, system.answers.tolist()) == ("without length", [0, 1, 1, 0])


def test_breakdowns_come_from_json_lists_and_from_spreadsheet_cells():
    extras = [
        {"human_labels": [True, True], "outcomes": [True, False], "abstract_theme": [True, True]},
        {"human_labels": "[True, False, True]", "outcomes": "[true, true, false]", "Class": " odd\n"},
        {"human_labels": None, "class": ""},
    ]
    triples = [Triple("x", "a", "b", extra=extra) for extra in extras]
    assert find_breakdowns(triples, [False, True, False]) == {
        "annotation": {"unanimous": [0], "split": [1]},
        "aspect": {"theme": [0], "outcome": [1]},
        "class": {"odd": [1]},
        "training": {"seen": [1], "unseen": [0, 2]},
    }
    assert find_breakdowns(triples[2:], [True]) == find_breakdowns(triples[2:]) == {}

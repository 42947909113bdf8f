from itertools import product

import pytest

from narsim.data.triple import Triple
from narsim.judge.cascade import cascade
from narsim.judge.polls import AspectPoll, LogprobPoll, VotePoll
from narsim.judge.settings import CascadeSettings

TRIPLE = Triple("anchor", "one", "two")

# Worked out from section 3.4 of the paper, not from the code. The row is the number of forward votes for A
# and the column that of swapped votes for A. A word gives the verdict for 0, 1, 2 and 3 extra votes for A.
TABLE = [
    ["BBBB", "BBBB", "BBBB", "BBBA"],  # 0 + 3 of six is a split; all nine: 6 for A
    ["BBBB", "BBBB", "BBAA", "AAAA"],  # 1 + 2 of six is a split; all nine: 5 for A
    ["BBBB", "BBAA", "AAAA", "AAAA"],  # 2 + 1 of six is a split; all nine: 4 for A
    ["BAAA", "AAAA", "AAAA", "AAAA"],  # 3 + 0 of six is a split; all nine: 3 for A
]
NEED_EXTRA = {(0, 3), (1, 2), (2, 1), (3, 0)}


def run(poll, leans, triple=TRIPLE):
    """The judgement, and how many of these answers it took."""
    answers = []
    while wanted := poll.wanted(answers):
        assert list(wanted) == poll.ballots[len(answers) : len(answers) + len(wanted)]
        answers = leans[: len(answers) + len(wanted)]
    return poll.judgement(triple, answers), len(answers)


def test_all_512_patterns_match_the_table():
    for forward, swapped, extra in product(product((True, False), repeat=3), repeat=3):
        expected = TABLE[sum(forward)][sum(swapped)][sum(extra)] == "A"
        is_open = (sum(forward), sum(swapped)) in NEED_EXTRA
        assert cascade(forward, swapped, extra) is expected
        assert cascade(forward, swapped) is (None if is_open else expected)

        votes = [vote for pair in zip(forward, swapped, strict=True) for vote in pair] + list(extra)
        judgement, calls = run(VotePoll(CascadeSettings(early_stop=False)), [(2.0 * v - 1,) for v in votes])
        assert (judgement.text_a_is_closer, calls) == (expected, 9 if is_open else 6)
        assert judgement.votes == {"forward": [*forward], "swapped": [*swapped], "extra": [*extra] * is_open}
        margins = [(-1, -1 / 3, 1 / 3, 1)[sum(order)] for order in (forward, swapped)]
        assert judgement.margins == dict(zip(("vote_forward", "vote_swapped"), margins, strict=True))


@pytest.mark.parametrize(("votes", "extra"), [(3, 3), (1, 0), (1, 1), (2, 2), (2, 0), (3, 1), (4, 1)])
def test_early_stopping_never_changes_a_verdict(votes, extra):
    full, early = (
        VotePoll(CascadeSettings(votes=votes, extra_votes=extra, early_stop=e)) for e in (False, True)
    )
    for leans in product(((1.0,), (-1.0,)), repeat=2 * votes + extra):
        (expected, most), (judgement, calls) = run(full, leans), run(early, leans)
        assert judgement.text_a_is_closer == expected.text_a_is_closer
        assert calls <= most
        for result in (expected, judgement):
            assert 0 < result.probability < 1
            assert result.probability != 0.5 and (result.probability > 0.5) == result.text_a_is_closer


@pytest.mark.parametrize(("votes", "calls"), [("AAAA", 4), ("BBBB", 4), ("ABAAA", 5), ("ABABABA", 7)])
def test_early_stopping_stops_at_the_deciding_vote(votes, calls):
    leans = [(1.0 if vote == "A" else -1.0,) for vote in votes.ljust(9, "B")]
    assert run(VotePoll(CascadeSettings()), leans)[1] == calls


def test_early_stopping_never_changes_an_aspect_verdict():
    full, early = (AspectPoll(CascadeSettings(votes=2, early_stop=e)) for e in (False, True))
    replies = [(1, 1, 1), (-1, -1, -1), (1, -1, 0), (1, 1, -1), (0, 0, 0), (-1, 0, 0)]
    for leans in product(replies, repeat=4):
        assert run(early, leans)[0].text_a_is_closer == run(full, leans)[0].text_a_is_closer
    assert run(early, [(1, 1, 1)] * 4)[1] == 3


def test_the_outcome_settles_even_aspects():
    poll = AspectPoll(CascadeSettings(votes=1))
    assert run(poll, [(-1, 0, 1)] * 2)[0].text_a_is_closer
    assert not run(poll, [(1, 0, -1)] * 2)[0].text_a_is_closer


@pytest.mark.parametrize(("kind", "width"), [(VotePoll, 1), (LogprobPoll, 1), (AspectPoll, 3)])
def test_a_dead_heat_favours_neither_position(kind, width):
    poll, always_first = kind(CascadeSettings(votes=1, extra_votes=0)), [(1.0,) * width, (-1.0,) * width]
    triples = [Triple(f"anchor {n}", "one", "two") for n in range(100)]
    verdicts = [run(poll, always_first, triple)[0].text_a_is_closer for triple in triples]
    assert verdicts == [not run(poll, always_first, t.swapped())[0].text_a_is_closer for t in triples]
    assert 30 < sum(verdicts) < 70

from itertools import count

from hypothesis import given
from hypothesis import strategies as st

from narsim.encoders.batching import batches_by_length
from narsim.encoders.chunking import pack


def test_whole_sentences_are_packed_and_a_long_one_is_split():
    chunks = pack([[1, 2], [3, 4], [5], [6, 7, 8, 9, 10, 11]], room=4)
    assert [chunk.tokens for chunk in chunks] == [[1, 2, 3, 4], [5, 6, 7, 8], [9, 10, 11]]
    assert [chunk.owners for chunk in chunks] == [[0, 0, 1, 1], [2, 3, 3, 3], [3, 3, 3]]


@given(st.lists(st.integers(1, 60), min_size=1), st.integers(1, 25))
def test_no_token_is_lost_or_repeated(lengths, room):
    numbers = count()
    sentences = [[next(numbers) for _ in range(length)] for length in lengths]
    chunks = pack(sentences, room)
    assert [token for chunk in chunks for token in chunk.tokens] == list(range(sum(lengths)))
    assert all(0 < len(chunk.tokens) <= room for chunk in chunks)
    for owner, length in enumerate(lengths):
        assert length > room or sum(owner in chunk.owners for chunk in chunks) == 1


@given(st.lists(st.integers(1, 400)), st.integers(1, 2048))
def test_batches_hold_everything_once_within_the_budget(lengths, budget):
    groups = list(batches_by_length(lengths, budget))
    assert sorted(i for group in groups for i in group) == list(range(len(lengths)))
    for sizes in ([lengths[i] for i in group] for group in groups):
        assert len(sizes) == 1 or max(sizes) * len(sizes) <= budget
        assert max(sizes) <= 1.1 * min(sizes) + 1

import shutil
import tracemalloc

import numpy as np
import pytest

from narsim.collection import index as module
from narsim.collection.index import Index, Provenance, write_index
from narsim.data.triple import Story
from tests.support import ROOT

STORIES = [
    Story("A king falls.", 7, "line 1", {"year": 1606}),
    Story('Zoë says "no".', "b", "line 2"),
    Story("It rains."),
]
MADE = Provenance("a corpus", "a checkpoint")
FIXTURE = ROOT / "tests/fixtures/index-v2"


def written(path, matrix, batch_size=64):
    stories = [Story(f"Story {i}.", i) for i in range(len(matrix))]
    write_index(path, MADE, stories, lambda batch: matrix[[story.id for story in batch]], batch_size)
    return Index.read(path, MADE)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_the_second_format_is_read_and_still_written(tmp_path):
    index = Index.read(FIXTURE, MADE)
    assert [vars(index[i]) for i in range(len(index))] == [vars(story) for story in STORIES]
    assert index[-1].text == "It rains."
    assert index.nearest(np.array([0.1, 0.9, 0.4]), 2) == [1, 2]
    assert isinstance(index.vectors, np.memmap)
    write_index(tmp_path, MADE, STORIES, lambda batch: np.eye(3)[[*map(STORIES.index, batch)]], 2)
    assert contents(tmp_path) == contents(FIXTURE)
    assert Index.read(FIXTURE, Provenance("another corpus", "a checkpoint")) is None


@pytest.mark.parametrize("shape", [(1, 700), (40, 700), (600, 30)])
def test_a_small_or_narrow_corpus_keeps_its_cosines_exactly(tmp_path, shape):
    random = np.random.default_rng(0)
    matrix, query = random.normal(size=shape).astype("f4"), random.normal(size=shape[1])
    matrix[-1] = matrix[0]
    index = written(tmp_path / "index", matrix)
    np.testing.assert_allclose(index.vectors @ (query @ index.basis), matrix @ query, atol=1e-2)


def test_correlated_blocks_shrink_and_keep_their_neighbours(tmp_path, monkeypatch):
    monkeypatch.setattr(module, "DIMENSIONS", 32)
    monkeypatch.setattr(module, "SAMPLE", 128)
    random = np.random.default_rng(0)
    matrix = np.tile(random.normal(size=(2020, 32)), 6) + random.normal(0, 0.5, size=(2020, 192))
    matrix, queries = matrix[20:].astype("f4"), matrix[:20]
    index = written(tmp_path / "index", matrix)
    assert index.vectors.shape == (2000, 32)
    for query in queries:
        assert set(np.argsort(-matrix @ query)[:10]) <= set(index.nearest(query, 50))


@pytest.mark.parametrize("name", sorted(path.name for path in FIXTURE.iterdir()))
def test_any_damage_is_noticed(tmp_path, name):
    path = shutil.copytree(FIXTURE, tmp_path / "index") / name
    whole = path.read_bytes()
    flipped = [whole[:i] + bytes([whole[i] ^ 1]) + whole[i + 1 :] for i in range(0, len(whole), 7)]
    for content in [*flipped, *(whole[:i] for i in range(0, len(whole), 7)), bytes(len(whole)), whole * 2]:
        path.write_bytes(content)
        assert Index.read(path.parent, MADE) is None
    path.unlink()
    assert Index.read(path.parent, MADE) is None


def test_memory_is_flat_while_writing(tmp_path, monkeypatch):
    class Stream:
        def __init__(self, count):
            self.count = count

        def __len__(self):
            return self.count

        def __iter__(self):
            return (Story("word " * 400, i) for i in range(self.count))

    monkeypatch.setattr(module, "SAMPLE", 100)
    peaks = []
    for count in (500, 5000):
        tracemalloc.start()
        write_index(tmp_path / "index", MADE, Stream(count), lambda batch: np.ones((len(batch), 256)), 50)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]

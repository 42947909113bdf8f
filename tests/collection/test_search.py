import os
import shutil
from dataclasses import replace

import pandas as pd
import pytest

from narsim import NarSim, NarSimError
from narsim.collection import corpus as module
from narsim.encoders.encoders import Encoders
from narsim.model.ranker import Term
from tests.support import CARDS, ROOT, SOUP, write_rows


@pytest.fixture(scope="module")
def model(small):
    """Every feature has a weight, length and the cross-encoder too."""
    loaded = NarSim.load(small)
    ranker = {name: Term(term.scale, term.weight or 0.05) for name, term in loaded.checkpoint.ranker.items()}
    return NarSim(replace(loaded.checkpoint, ranker=ranker), loaded.encoders)


@pytest.fixture
def stories(example):
    return [story for triple in example[:3] for story in (triple.a, triple.b)]


@pytest.fixture
def corpus(stories, tmp_path):
    return write_rows(tmp_path / "corpus.jsonl", [{"id": i, "text": text} for i, text in enumerate(stories)])


def test_scores_are_the_rankers_without_length(model, corpus, example):
    query = example[0].anchor
    hits = model.search(corpus, query)
    assert [hit.rank for hit in hits] == [1, 2, 3, 4, 5, 6]
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    first, last = hits[0], hits[-1]
    expected = model.compare(query, first.text, last.text).contributions
    del expected["length"]
    gaps = {name: share - last.contributions[name] for name, share in first.contributions.items()}
    assert gaps == pytest.approx(expected)
    assert first.score == pytest.approx(sum(first.contributions.values()))


def test_the_shortlist_follows_the_embeddings(model, corpus, stories, example):
    vectors = model.embed([example[0].anchor, *stories])
    nearest = (-vectors[1:] @ vectors[0]).argsort()[:3]
    assert {hit.id for hit in model.search(corpus, example[0].anchor, k=3, shortlist=1)} == set(nearest)


def test_a_hit_gives_its_place_and_its_reason(model, corpus, stories):
    [hit] = model.search(model.index(corpus), stories[4], k=1)
    assert (hit.id, hit.origin, hit.text) == (4, f"{corpus}, line 5", stories[4])
    assert hit.reason.features[0] == max(hit.contributions, key=hit.contributions.get)
    assert hit.reason.sentences
    assert all(match.query == match.story and match.story in hit.text for match in hit.reason.sentences)


def test_exact_copies_fold_into_one_hit(model, stories, tmp_path):
    corpus = write_rows(tmp_path / "twins.jsonl", [{"id": i, "text": stories[i % 2]} for i in range(5)])
    hits = model.search(corpus, stories[0], k=2, shortlist=2)
    assert [(hit.id, hit.copies) for hit in hits] == [(0, [2, 4]), (1, [3])]
    assert [(hit.id, hit.copies) for hit in model.search(corpus, like=0)] == [(2, [4]), (1, [3])]


def test_like_leaves_the_story_itself_out(model, corpus, stories):
    itself, *others = model.search(corpus, stories[2])
    hits = model.search(corpus, like="2", k=5, shortlist=5)
    assert itself.id == hits[0].query == 2
    assert [(hit.id, hit.score) for hit in hits] == [(hit.id, hit.score) for hit in others]


def test_a_poor_best_hit_is_called_so(model, corpus, stories, caplog):
    model.search(corpus, stories[0], k=2)
    assert "Nothing matches" not in caplog.text
    assert model.search(corpus, SOUP, k=1)[0].weak
    assert "Nothing matches well" in caplog.text


def test_filters_reach_past_the_shortlist(carded, caplog):
    poisoner, rescuer, nephew = CARDS

    def found(**filters):
        return [hit.text for hit in carded.search([rescuer, nephew], poisoner, k=1, shortlist=1, **filters)]

    assert found() == found(motif=["Murder", "inheritance"], ending="happy,tragic") == [nephew]
    assert found(motif="rescue") == found(ending="happy") == [rescuer]
    assert found(motif=["rescue", "murder"]) == found(motif="rescue", ending="tragic") == []
    assert "no other story with the motif rescue and the ending tragic" in caplog.text


def test_a_checkpoint_without_tags_refuses_to_filter(corpus):
    with pytest.raises(NarSimError, match="cannot tell motifs"):
        NarSim.load(ROOT / "tests/fixtures/checkpoint-v1").search(corpus, like=1, ending="happy")


def test_a_warm_query_does_not_parse_the_corpus(small, corpus, stories, tmp_path, monkeypatch):
    cold = NarSim.load(small).search(corpus, stories[0])
    monkeypatch.setattr(module, "read_stories", None)
    assert NarSim.load(shutil.copytree(small, tmp_path / "moved")).search(corpus, stories[0]) == cold


def test_an_edit_that_keeps_size_and_date_is_noticed(model, corpus):
    model.index(corpus)
    before = corpus.stat()
    corpus.write_text(corpus.read_text().replace('"id": 0', '"id": 9'))
    os.utime(corpus, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert model.index(corpus)[0].id == 9


def test_a_folder_is_indexed_again_when_a_story_changes(model, stories, tmp_path):
    def indexed():
        index = model.index(tmp_path)
        return {index[i].id: index[i].text for i in range(len(index))}

    (tmp_path / "deep").mkdir()
    (tmp_path / "one.txt").write_text(stories[0])
    assert indexed() == {"one.txt": stories[0]}
    (tmp_path / "deep/two.MD").write_text(stories[1])
    assert indexed() == {"one.txt": stories[0], "deep/two.MD": stories[1]}
    (tmp_path / "deep/two.MD").write_text(stories[2])
    assert indexed() == {"one.txt": stories[0], "deep/two.MD": stories[2]}
    (tmp_path / "one.txt").rename(tmp_path / ".hidden.txt")
    assert indexed() == {"deep/two.MD": stories[2]}


def test_other_weights_or_columns_get_their_own_index(model, small, stories, tmp_path):
    corpus = write_rows(tmp_path / "two.jsonl", [{"text": stories[0], "other": stories[1]}])
    for one in (model, NarSim(replace(model.checkpoint, ranker=_first_only(model)), model.encoders)):
        assert one.index(corpus).basis.shape[0] == one.embed(stories[:1]).shape[1]
    assert model.index(corpus, {"text": "other"})[0].text == stories[1]
    assert model.index(corpus)[0].text == stories[0]


def _first_only(model):
    ranker = model.checkpoint.ranker
    return {name: Term(term.scale, float(i == 0)) for i, (name, term) in enumerate(ranker.items())}


def test_another_checkpoints_index_is_refused(model, corpus, stories):
    ranker = {name: Term(term.scale, 1.0) for name, term in model.checkpoint.ranker.items()}
    other = NarSim(replace(model.checkpoint, ranker=ranker), model.encoders)
    with pytest.raises(NarSimError, match="built with another checkpoint"):
        other.search(model.index(corpus), stories[0])


def test_an_index_of_the_first_format_is_replaced_from_the_cached_vectors(
    model, corpus, stories, monkeypatch
):
    expected = model.search(corpus, stories[0])
    cache_dir = model.encoders.cache.path.parent
    module.clear_indexes(cache_dir)
    (old := cache_dir / "indexes" / f"{'0' * 24}-v1").mkdir(parents=True)
    shutil.copy(ROOT / "tests/fixtures/index-v1.bin", old / "index.bin")
    monkeypatch.setattr(Encoders, "_run", None)
    assert NarSim(model.checkpoint, Encoders(cache_dir)).search(corpus, stories[0]) == expected
    assert not old.exists()


def test_a_damaged_index_is_built_again(model, corpus, stories, caplog):
    folder = model.encoders.cache.path.parent
    module.clear_indexes(folder)
    expected = model.search(corpus, stories[0], k=1, shortlist=1)
    [path] = folder.rglob("vectors.npy")
    path.write_bytes(path.read_bytes()[:-4])
    (leftover := path.with_name(".narsim-0.tmp")).touch()
    with caplog.at_level("INFO", "narsim"):
        assert model.search(corpus, stories[0], k=1, shortlist=1) == expected
    assert "its index is damaged" in caplog.text
    assert not leftover.exists()


def test_a_list_or_a_data_frame_is_a_corpus(model, stories):
    frame = pd.DataFrame({"id": ["x", "y", "z"], "year": pd.Timestamp(0), "Plot": stories[:3]})
    [hit] = model.search(frame, stories[1], k=1)
    assert (hit.id, hit.columns) == ("y", {"year": "1970-01-01 00:00:00"})
    assert model.search(frame.assign(year=float("inf")), stories[1], k=1)[0].columns == {"year": None}
    assert [hit.origin for hit in model.search(stories[1:4], f"<p>{stories[1]}</p>", k=1)] == ["Story 1"]
    assert (model.embed(frame) == model.embed(stories[:3])).all()
    with pytest.raises(NarSimError, match="no stories"):
        model.search([], stories[0])

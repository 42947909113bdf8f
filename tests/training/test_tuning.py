import math
import platform
from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from narsim import NarSim, NarSimError
from narsim.cards.card import Card
from narsim.data.bundled import BUNDLED, GROUPS
from narsim.data.readers import TripleFile
from narsim.encoders.adapter import save_adapter
from narsim.encoders.encoders import Encoders
from narsim.encoders.settings import Compute, ModelSpec
from narsim.features.story import StoryVector
from narsim.text.masking import mask
from narsim.training.tuning.data import GroupData
from narsim.training.tuning.encoder import TunableEncoder
from narsim.training.tuning.groups import Arc, read_groups
from narsim.training.tuning.module import pair_loss
from tests.support import E5, MINILM, write_rows

TORCH = Compute(backend="torch", precision="fp32")


def arc_over_setting(groups, spec, encoders):
    """By how much a story is nearer its own arc in the other setting than the other arc in its own."""
    stories = [story for group in groups for arc in group for story in arc.stories]
    grid = np.array(StoryVector(spec).views(stories, encoders)).reshape(len(groups), 2, 2, -1)
    return (grid * (grid[:, :, ::-1] - grid[:, ::-1])).sum(axis=-1)


def test_tuning_helps_on_groups_it_has_not_seen(narsim, tmp_path):
    lines = (GROUPS / "crime.jsonl").read_text(encoding="utf-8").splitlines()
    (tmp_path / "mine.jsonl").write_text("\n".join(lines[:24]), encoding="utf-8")
    tuning = ["tuning.layers=2", "tuning.epochs=2", "tuning.batch_size=12", "tuning.pair_weight=1"]
    tuning += ["tuning.head_weight=0"]
    narsim("tune", "data.train=mine.jsonl", f"encoder.name={MINILM}", "output=a.safetensors", *tuning)
    unseen, encoders = read_groups(GROUPS / "crime.jsonl")[-12:], Encoders(tmp_path, TORCH)
    before = arc_over_setting(unseen, ModelSpec(MINILM), encoders)
    after = arc_over_setting(unseen, ModelSpec(MINILM, adapter="a.safetensors"), encoders)
    assert (before > 0).mean() < 0.5  # the groups are hard for a plain encoder
    assert after.mean() > before.mean() + 0.02


def test_an_adapter_from_triples_travels_inside_the_checkpoint(narsim, few, tmp_path):
    common = [f"data.train={few}", f"encoder.name={MINILM}", "compute.backend=torch"]
    narsim("tune", *common, "output=a.safetensors", "tuning.layers=1")
    narsim("train", *common, "encoder.adapter=a.safetensors", "experiment=fast", "output=model")
    (tmp_path / "a.safetensors").unlink()
    (tmp_path / "model").rename("moved")
    assert NarSim.load("moved", compute=TORCH).compare("A king dies.", "A queen dies.", "It rains.").score


def test_the_merged_adapter_gives_the_vectors_of_training(encoders, example, tmp_path):
    texts, path = [mask(story).sentences for story in example[0].stories], tmp_path / "a.safetensors"
    encoder = TunableEncoder(ModelSpec(MINILM), layers=2, rank=4, encoders=encoders)
    untuned = encoder(texts).vectors.detach().numpy()
    for adapter in encoder.adapters:
        torch.nn.init.normal_(adapter.up, std=0.1, generator=torch.Generator().manual_seed(0))
    save_adapter(path, encoder.factors(), ModelSpec(MINILM))
    merged = Encoders(tmp_path, TORCH).read(ModelSpec(MINILM, adapter=str(path)), texts)
    vectors = np.array([merged[text].vector for text in texts])
    assert (vectors * encoder(texts).vectors.detach().numpy()).sum(axis=1).min() > 0.999
    assert (vectors * untuned).sum(axis=1).max() < 0.99
    with pytest.raises(NarSimError, match=f"was tuned on {MINILM}"):
        Encoders(tmp_path, TORCH).read(ModelSpec(E5, adapter=str(path)), texts)


def test_the_pair_loss_worked_by_hand():
    vectors = torch.tensor([[1.0, 0], [0.6, 0.8], [0, 1]])
    expected = (math.log1p(math.exp(-6)) + math.log1p(math.exp(2))) / 2
    assert pair_loss(vectors, torch.tensor([0, 0, 1])).item() == pytest.approx(expected, abs=1e-5)


def test_length_does_not_give_the_bundled_groups_away():
    grids = [[arc.stories for arc in group] for group in read_groups(GROUPS) if len(group) == 2]
    sizes = np.vectorize(len)(grids)
    nearer = np.abs(sizes - sizes[:, :, ::-1]) < np.abs(sizes - sizes[:, ::-1])
    assert len(grids) >= 300
    assert 0.4 < nearer.mean() < 0.6


def test_the_diagnostic_set_is_apart_from_the_training_data():
    diagnostic = list(TripleFile(BUNDLED["diagnostic"], labelled=True))
    training = {story for group in read_groups(GROUPS) for arc in group for story in arc.stories}
    assert len({triple.extra["class"] for triple in diagnostic}) == 6
    assert training.isdisjoint(story for triple in diagnostic for story in triple.stories)


def test_a_bad_group_names_its_line(tmp_path):
    path = write_rows(tmp_path / "g.jsonl", [{"arcs": [{"stories": ["Fine."]}]}, {"arcs": [{"stories": []}]}])
    with pytest.raises(NarSimError, match=r'line 2: each arc needs "stories"'):
        read_groups(path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_groups_are_read_however_they_were_saved(tmp_path, encoding):
    path = tmp_path / "g.jsonl"
    path.write_bytes('\r\n{"arcs": [{"theme": "Loss", "stories": ["Zoé leaves."]}]}\r\n'.encode(encoding))
    assert read_groups(path) == [(Arc(("Zoé leaves.",), Card("Loss")),)]


def test_cards_of_one_group_stay_together(tmp_path):
    path = tmp_path / "cards.csv"
    path.write_text("text,theme,group\nA.,Loss,1\nB.,Loss,\nC.,Gain,1\nD.,Gain,\nE.,Gain,x\n")
    assert [[arc.stories[0] for arc in group] for group in read_groups(path)] == [
        ["A.", "C."],
        ["B."],
        ["D."],
        ["E."],
    ]


def test_a_broad_group_of_cards_is_split(tmp_path):
    rows = [{"text": f"It rains for {days} days.", "theme": "Loss", "group": "drama"} for days in range(150)]
    assert list(map(len, read_groups(write_rows(tmp_path / "cards.jsonl", rows)))) == [64, 64, 22]


@given(st.lists(st.integers(1, 16), min_size=1, max_size=40), st.integers(1, 32))
def test_an_epoch_has_every_group_once_and_whole(sizes, batch_size):
    groups = [(Arc(("It rains.",) * size),) for size in sizes]
    data = GroupData(groups, SimpleNamespace(epochs=1, batch_size=batch_size), seed=0)
    data.trainer = SimpleNamespace(global_step=0)
    batches = [Counter(example.arc for example in batch) for batch in data]
    assert len(batches) == data.steps
    assert sorted(pair for batch in batches for pair in batch.items()) == list(enumerate(sizes))


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="tuning in int8 needs an x86 CPU")
def test_int8_gives_nearly_the_exact_gradients(example, tmp_path):
    texts, gradients = [mask(story).sentences for story in example[0].stories], []
    for precision in ("fp32", "int8"):
        torch.manual_seed(0)
        encoder = TunableEncoder(ModelSpec(MINILM), 3, 4, Encoders(tmp_path, Compute(precision=precision)))
        anchor, a, b = encoder(texts).vectors
        (anchor @ (a - b)).backward()
        gradients.append(torch.cat([adapter.up.grad.flatten() for adapter in encoder.adapters]))
    assert 0.95 < torch.cosine_similarity(*gradients, dim=0) < 0.9999

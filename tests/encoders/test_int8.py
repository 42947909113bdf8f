import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from narsim import NarSim, NarSimError
from narsim.encoders.encoders import Encoders
from narsim.encoders.rounding import round_columns
from narsim.encoders.settings import Compute, ModelSpec
from narsim.text.sentences import split_sentences
from tests.support import MINILM, ROOT

INT8, FP32 = Compute(precision="int8"), Compute(precision="fp32")
TAUGHT = ModelSpec(MINILM, adapter=str(ROOT / "tests/fixtures/adapter-v2.safetensors"))


def test_auto_is_int8_only_for_an_encoder_with_heads(tmp_path):
    def precision(spec, **compute):
        return Encoders(tmp_path, Compute(**compute)).compute_for(spec).precision

    assert precision(TAUGHT) == precision(TAUGHT, backend="onnx") == "int8"
    assert precision(TAUGHT, precision="fp32") == precision(TAUGHT, device="cuda") == "fp32"
    assert "int8" not in (precision(TAUGHT, backend="torch"), precision(ModelSpec(MINILM)))


@pytest.mark.parametrize("other", [{"backend": "torch"}, {"device": "cuda"}])
def test_int8_is_refused_where_it_cannot_run(tmp_path, other):
    with pytest.raises(NarSimError, match=r"compute\.precision=int8 needs"):
        Encoders(tmp_path, Compute(precision="int8", **other))


def test_a_vector_is_near_the_exact_one_and_does_not_depend_on_its_neighbours(example, tmp_path):
    texts = [("A king dies.",), ("A queen wins.",), *(tuple(split_sentences(t.anchor)) for t in example[:6])]
    encoders = Encoders(tmp_path, INT8)
    together, exact = encoders.read(TAUGHT, texts), Encoders(tmp_path, FP32).read(TAUGHT, texts)
    assert type(encoders.network("bi", TAUGHT)).__name__ == "OnnxNetwork"
    apart = Encoders(tmp_path / "apart", INT8)
    for text in texts:
        assert np.array_equal(apart.read(TAUGHT, [text])[text].sentences, together[text].sentences)
        assert not np.array_equal(together[text].vector, exact[text].vector)
        assert together[text].vector @ exact[text].vector > 0.99


def test_int8_barely_moves_the_probabilities_of_fast(example):
    rounded, exact = (
        [verdict.probability for verdict in NarSim.load("fast", compute=compute).predict(example[:20])]
        for compute in (INT8, FP32)
    )
    assert rounded != exact
    assert rounded == pytest.approx(exact, abs=0.04)


@given(arrays(np.float32, array_shapes(min_dims=2, max_dims=2), elements=st.floats(-9, 9, width=32)))
def test_rounded_weights_cannot_overflow_16_bits(matrix):
    codes, steps = (one.numpy() for one in round_columns(torch.from_numpy(matrix)))
    assert (np.abs(codes * steps - matrix) <= 0.501 * steps).all()
    for part in (codes.clip(min=0), codes.clip(max=0)):  # an input is 0 to 255
        assert 255 * np.abs(np.add.reduceat(part.astype(int), range(0, len(part), 2))).max() < 2**15

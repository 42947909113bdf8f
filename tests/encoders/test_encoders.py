import json
import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from narsim.encoders import settings
from narsim.encoders.encoders import Encoders
from narsim.encoders.hub import fetch
from narsim.encoders.runtime import Runtime
from narsim.encoders.settings import CROSS_ENCODER, Compute, ModelSpec
from narsim.errors import NarSimError
from narsim.text.sentences import split_sentences
from tests.support import E5, MINILM

TORCH = Compute(backend="torch", precision="fp32")
ONNX = Compute(backend="onnx")


def vectors(encoders, spec, stories):
    texts = [tuple(split_sentences(story)) for story in stories]
    found = encoders.read(spec, texts)
    return np.array([found[text].vector for text in texts])


def library(name):
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(str(fetch(str(name)).folder), device="cpu")


@pytest.mark.parametrize(
    ("name", "prefix", "compute"),
    [
        (MINILM, "", ONNX),
        (MINILM, "", TORCH),
        (MINILM, "", Compute(precision="bf16")),
        (E5, "query: ", TORCH),
    ],
)
def test_vectors_match_the_library(name, prefix, compute, example, tmp_path):
    stories = [*example[0].stories, "Short."]
    expected = library(name).encode([prefix + story for story in stories], normalize_embeddings=True)
    cosines = (vectors(Encoders(tmp_path, compute), ModelSpec(name), stories) * expected).sum(axis=1)
    assert cosines.min() > (0.999 if compute.precision == "bf16" else 0.9998)


def test_a_folder_keeps_its_own_pooling_prompt_and_window(tmp_path):
    folder = shutil.copytree(fetch(MINILM).folder, tmp_path / "my model")
    for name, changes in {
        "1_Pooling/config.json": {"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False},
        "sentence_bert_config.json": {"max_seq_length": 32},
        "config_sentence_transformers.json": {"prompts": {"p": "story: "}, "default_prompt_name": "p"},
    }.items():
        (folder / name).write_text(json.dumps(json.loads((folder / name).read_text()) | changes))
    encoders, spec = Encoders(tmp_path, TORCH), ModelSpec(str(folder)).pinned()
    expected = library(folder).encode("A king dies.", normalize_embeddings=True)
    assert vectors(encoders, spec, ["A king dies."])[0] == pytest.approx(expected, abs=1e-3)
    assert encoders.network("bi", spec).layout.window == 32

    (folder / "sentence_bert_config.json").write_text('{"max_seq_length": 64}')
    fetch.cache_clear()
    with pytest.raises(NarSimError, match="has changed since training"):
        vectors(Encoders(tmp_path, TORCH), spec, ["A king dies."])


def test_a_static_embedding_model_works(tmp_path):
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import StaticEmbedding
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(fetch(MINILM).folder / "tokenizer.json"))
    model = SentenceTransformer(modules=[StaticEmbedding(tokenizer, embedding_dim=16)], device="cpu")
    model.save(str(tmp_path / "static"), create_model_card=False)
    found = vectors(Encoders(tmp_path, TORCH), ModelSpec(str(tmp_path / "static")), ["A king dies. So?"])
    assert found[0] == pytest.approx(model.encode("A king dies. So?", normalize_embeddings=True), abs=1e-3)


def test_a_long_story_is_the_normalised_mean_of_its_chunks(encoders):
    first, second = "The old king " * 60 + "dies.", "A small dog " * 60 + "wins."
    unnormalised = library(MINILM)
    del unnormalised[2]
    mean = unnormalised.encode([first, second]).mean(axis=0)
    reading = encoders.read(ModelSpec(MINILM), [(first, second)])[first, second]
    assert reading.vector @ mean / np.linalg.norm(mean) > 0.999
    assert reading.lengths.tolist() == [182, 182]


def test_a_vector_does_not_depend_on_its_batch(tmp_path):
    stories = ["The cat wins the war.", "A dog loses the long war.", "A king [SEP] dies."]
    together = vectors(Encoders(tmp_path / "all", ONNX), ModelSpec(MINILM), stories)
    encoders = Encoders(tmp_path / "each", ONNX)
    alone = [vectors(encoders, ModelSpec(MINILM), [story])[0] for story in stories]
    assert together == pytest.approx(np.array(alone), abs=2e-4)


def test_the_cross_encoder_gives_the_librarys_logits(encoders, example):
    import torch
    from sentence_transformers import CrossEncoder

    pairs = [(example[0].anchor, example[0].a), ("A man dies.", "A man is dead.")]
    expected = CrossEncoder(str(fetch(CROSS_ENCODER).folder)).predict(
        pairs, activation_fn=torch.nn.Identity()
    )
    scores = encoders.score(ModelSpec(CROSS_ENCODER), pairs)
    assert [scores[pair] for pair in pairs] == pytest.approx(expected, abs=0.15)


def test_an_overlong_pair_keeps_its_ending_and_is_counted(tmp_path):
    filler, encoders = "The wind blows over the hill. " * 100, Encoders(tmp_path)
    pairs = [("Who poisons the queen?", filler + end) for end in ("The cook poisons the queen.", "It rains.")]
    scores = encoders.score(ModelSpec(CROSS_ENCODER), pairs)
    assert scores[pairs[0]] > scores[pairs[1]] + 1
    assert encoders.shortened == 2


def test_a_model_without_a_head_is_no_cross_encoder(tmp_path):
    with pytest.raises(NarSimError, match="no trained head"):
        Encoders(tmp_path, TORCH).score(ModelSpec(MINILM), [("a", "b")])


def test_a_model_that_cannot_load_gives_the_reason(tmp_path):
    folder = shutil.copytree(fetch(MINILM).folder, tmp_path / "model")
    (folder / "model.safetensors").write_bytes(b"cut off")
    with pytest.raises(NarSimError, match=r"Cannot load the model .*header"):
        vectors(Encoders(tmp_path, TORCH), ModelSpec(str(folder)), ["a"])
    with pytest.raises(NarSimError, match="no such folder"):
        fetch("./missing")


def test_threads_share_one_model(tmp_path, monkeypatch):
    loads, load = [], Encoders._load
    monkeypatch.setattr(Encoders, "_load", lambda *arguments: loads.append(1) or load(*arguments))
    encoders, stories = Encoders(tmp_path, ONNX), [f"King {i} dies. It rains." for i in range(8)]
    with ThreadPoolExecutor(8) as pool:
        found = list(pool.map(lambda story: vectors(encoders, ModelSpec(MINILM), [story])[0], stories))
    assert len(loads) == 1
    expected = vectors(Encoders(tmp_path / "alone", ONNX), ModelSpec(MINILM), stories)
    assert np.array(found) == pytest.approx(expected, abs=2e-4)


@pytest.mark.parametrize("runtime", [Runtime(), Runtime("ray", "head:6379", 3)])
def test_pickles_hold_the_settings_and_share_their_models_in_a_process(tmp_path, runtime):
    if runtime.name == "ray":
        pytest.importorskip("ray", reason="the ray extra is not installed")
    original = runtime.encoders(tmp_path, Compute(backend="onnx", threads=1))
    original.network("bi", ModelSpec(MINILM))
    copy = pickle.loads(pickled := pickle.dumps(original))
    assert (type(copy), copy.cache.path, copy.compute) == (
        type(original),
        original.cache.path,
        original.compute,
    )
    assert getattr(copy, "workers", None) == runtime.workers
    assert pickle.loads(pickled) is copy


def test_the_cache_key_covers_what_changes_a_vector(tmp_path):
    for spec, compute in [
        (ModelSpec(MINILM), TORCH),
        (ModelSpec(MINILM).pinned(), TORCH),  # the same model
        (ModelSpec(MINILM, prefix="query: "), TORCH),
        (ModelSpec(MINILM), Compute(precision="bf16")),
    ]:
        vectors(encoders := Encoders(tmp_path, compute), spec, ["A king dies."])
    assert encoders.cache.count() == 3


@pytest.mark.parametrize(("native", "expected"), [(True, ("torch", "bf16")), (False, ("onnx", "fp32"))])
def test_the_back_end_follows_the_cpu(native, expected, monkeypatch):
    monkeypatch.setattr(settings, "has_native_bf16", lambda: native)
    chosen = Compute().resolved()
    assert (chosen.backend, chosen.precision) == expected
    assert Compute(device="cuda").resolved().backend == "torch"


@pytest.mark.parametrize(("asked", "expected"), [("", 3), ("2", 2), ("8", 3), ("0", 1), ("4,2", 3)])
def test_the_cores_are_those_of_the_container_or_fewer(monkeypatch, asked, expected):
    monkeypatch.setenv("OMP_NUM_THREADS", asked)
    monkeypatch.setattr("joblib.cpu_count", lambda: 3)
    assert Compute().cores == expected
    assert Compute(threads=5).cores == 5


def test_a_missing_device_is_a_plain_error(tmp_path):
    with pytest.raises(NarSimError, match=r"compute\.device=cuda:99"):
        vectors(Encoders(tmp_path, Compute(device="cuda:99")), ModelSpec(MINILM), ["a"])

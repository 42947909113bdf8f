"""Every kind of encoder gives its own library's vector, and none that release 1.0 got wrong is reused."""

import numpy as np
import pytest

from narsim.encoders import old_vectors
from narsim.encoders.encoders import Encoders
from narsim.encoders.settings import Compute, ModelSpec
from narsim.text.sentences import split_sentences
from tests.encoders.tiny import STORY, build, prompted, tokenizer
from tests.support import MINILM

TORCH = Compute(backend="torch", precision="fp32")
TEXT = tuple(split_sentences(STORY))
CHAT = "{% for m in messages %}<s>{{ m.role }}\n{{ m.content }}</s>{% endfor %}"


def vector(folder, text=TEXT, prefix=None):
    return Encoders(folder.parent, TORCH).read(ModelSpec(str(folder), prefix=prefix), [text])[text].vector


def cache_as_first_release(folder, spec):
    """Stores a vector of zeros under release 1.0's key."""
    stored = dict.fromkeys(["vector", "sentences", "lengths", "tokens", "token_states"], np.zeros(1))
    Encoders(folder).cache.get_or_compute(f"bi {spec.identity()} fp32", [TEXT], lambda _: [{TEXT: stored}])


@pytest.mark.parametrize("style", ["wordpiece", "bytes", "metaspace", "prepend"])
@pytest.mark.parametrize("prompt", ["", "query: ", "story:", "story", "story:\n"])
def test_each_tokenizer_matches_the_library_with_any_prompt(tmp_path, style, prompt):
    library = build(tmp_path / "model", style, **prompted(prompt))
    for story in (STORY, '"Where is he?" asks Zoë. A sailor drowns.'):
        expected = library.encode(story, normalize_embeddings=True)
        assert vector(tmp_path / "model", tuple(split_sentences(story))) == pytest.approx(expected, abs=1e-3)


def normalised_dense():
    from sentence_transformers.sentence_transformer.modules import Dense, Normalize

    return {"stages": [Normalize(), Dense(32, 8)]}


@pytest.mark.parametrize(
    ("style", "options", "was_right"),
    [
        ("wordpiece", lambda: prompted("query: "), True),
        ("wordpiece", lambda: prompted("</s>query: "), True),
        ("wordpiece", lambda: prompted("story"), False),
        ("wordpiece", lambda: {"truncate_dim": 8}, False),
        ("wordpiece", normalised_dense, False),
        ("bytes", dict, False),
        ("bytes", lambda: {"pooling": {"include_prompt": False}, **prompted("query: ")}, False),
        ("bytes", lambda: {"pooling": {"pooling_mode": "lasttoken"}, **prompted("<s>story:")}, False),
        ("bytes", lambda: {"chat_template": CHAT, **prompted("query")}, False),
    ],
)
def test_only_the_right_vectors_of_the_first_release_are_reused(tmp_path, style, options, was_right):
    expected = build(folder := tmp_path / "model", style, **options()).encode(
        STORY, normalize_embeddings=True
    )
    spec = ModelSpec(str(folder))
    assert Encoders(tmp_path / "new", TORCH).read(spec, [TEXT])[TEXT].vector == pytest.approx(
        expected, abs=1e-3
    )
    cache_as_first_release(tmp_path, spec)
    assert vector(folder) == pytest.approx([0] if was_right else expected, abs=1e-3)


def test_a_cached_run_does_not_look_at_the_model_again(tmp_path, monkeypatch):
    build(folder := tmp_path / "model")
    expected = vector(folder)
    monkeypatch.setattr(old_vectors, "were_right", None)
    monkeypatch.setattr(Encoders, "network", None)
    assert (vector(folder) == expected).all()
    cache_as_first_release(tmp_path, minilm := ModelSpec(MINILM, "0" * 40))  # none of its files exists
    assert Encoders(tmp_path, TORCH).read(minilm, [TEXT])[TEXT].vector == [0]


@pytest.mark.parametrize("prompt", ["", "query: "])
def test_each_chunk_is_read_as_a_text_of_its_own(tmp_path, prompt):
    library = build(tmp_path / "model", window=20, **prompted(prompt))
    halves = [
        "A sailor drowns. The father waits! The sailor returns.",
        "A sailor asks Zoë is he. 3 years pass.",
    ]
    mean = library.encode(halves).mean(axis=0)
    text = tuple(split_sentences(" ".join(halves)))
    assert vector(tmp_path / "model", text) == pytest.approx(mean / np.linalg.norm(mean), abs=1e-3)


def test_a_users_prefix_replaces_the_prompt_and_stays_a_word_of_its_own(tmp_path):
    library = build(tmp_path / "model", **prompted("query: "))
    expected = library.encode(STORY, prompt="story ", normalize_embeddings=True)
    assert vector(tmp_path / "model", prefix="story") == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("style", ["wordpiece", "bytes"])
def test_a_static_model_has_its_prompt_and_its_truncation(tmp_path, style):
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import StaticEmbedding

    stages = [StaticEmbedding(tokenizer(style), embedding_dim=16)]
    library = SentenceTransformer(
        modules=stages, device="cpu", truncate_dim=8 if style == "bytes" else None, **prompted("query: ")
    )
    library.save(str(folder := tmp_path / "model"), create_model_card=False)
    cache_as_first_release(tmp_path, ModelSpec(str(folder)))
    assert vector(folder) == pytest.approx(library.encode(STORY, normalize_embeddings=True), abs=1e-3)


def test_tuning_reads_the_tokens_that_prediction_reads(tmp_path):
    from narsim.training.tuning.encoder import TunableEncoder

    expected = build(tmp_path / "model", truncate_dim=8, **prompted("query: ")).encode(
        STORY, normalize_embeddings=True
    )
    encoder = TunableEncoder(ModelSpec(str(tmp_path / "model")), 1, 2, Encoders(tmp_path, TORCH))
    assert encoder([TEXT]).vectors[0].detach().numpy() == pytest.approx(expected, abs=2e-3)

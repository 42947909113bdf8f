"""Turn texts into vectors: chunk, encode, pool (Duluth, section 3.1)."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from narsim.encoders.cache import Arrays
from narsim.encoders.chunking import chunk_text
from narsim.encoders.network import Network, Tokens

Sentences = tuple[str, ...]  # a text's sentences
TOKEN_DIMENSIONS = 256  # of a token's state that are kept; more match no better, and fill the cache


@dataclass(frozen=True)
class EncodedText:
    """What one pass over a text yields."""

    vector: np.ndarray  # the mean of the chunks' pooled vectors, normalised
    sentences: np.ndarray  # each sentence's mean token state, in the context of its chunk
    lengths: np.ndarray  # each sentence's tokens
    tokens: np.ndarray  # the distinct token ids
    token_states: np.ndarray  # the direction of each one's mean state, as int8


def read(network: Network, texts: Sequence[Sentences]) -> Iterator[tuple[Sentences, Arrays]]:
    """Each text with the fields of its `EncodedText`, as soon as all its chunks are done."""
    layout = network.layout
    chunks = [(text, chunk) for text in texts for chunk in chunk_text(text, network.tokenizer, layout)]
    expected = Counter(text for text, _ in chunks)
    done = defaultdict(list)
    sequences = [Tokens(chunk.before + chunk.tokens + layout.after) for _, chunk in chunks]
    for position, (pooled, states) in network.run(sequences):
        text, chunk = chunks[position]
        states = states[len(chunk.before) :][: len(chunk.tokens)]
        by_sentence = _Sums.of(chunk.owners, states)
        done[text].append((pooled.copy(), by_sentence, _Sums.of(chunk.tokens, states[:, :TOKEN_DIMENSIONS])))
        if len(done[text]) == expected[text]:
            yield text, _combine(*zip(*done.pop(text), strict=True))


def token_ends(network: Network, texts: Sequence[Sentences]) -> Iterator[tuple[Sentences, Arrays]]:
    """Each text's distinct tokens, and where each first ends in its sentences, joined by spaces."""
    prefix = network.layout.prefix
    for text in texts:
        encoding = network.tokenizer.encode(prefix + " ".join(text), add_special_tokens=False)
        ends = np.array([end - len(prefix) for _, end in encoding.offsets], dtype=np.int32)
        tokens, first = np.unique(np.array(encoding.ids, dtype=np.int32)[ends > 0], return_index=True)
        yield text, {"tokens": tokens, "ends": ends[ends > 0][first]}


class _Sums(NamedTuple):
    """Token states added up by a key, such as their sentence."""

    keys: np.ndarray
    totals: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, keys: ArrayLike, rows: np.ndarray, counts: np.ndarray | None = None) -> "_Sums":
        order = np.argsort(keys, kind="stable")
        distinct, starts = np.unique(np.asarray(keys)[order], return_index=True)
        counts = np.ones(len(rows), dtype=np.int32) if counts is None else counts
        return cls(distinct, np.add.reduceat(rows[order], starts), np.add.reduceat(counts[order], starts))

    @classmethod
    def merged(cls, parts: Sequence["_Sums"]) -> "_Sums":
        return cls.of(*map(np.concatenate, zip(*parts, strict=True)))


def _combine(pooled: Sequence[np.ndarray], by_sentence: Sequence[_Sums], by_token: Sequence[_Sums]) -> Arrays:
    vector, sentences, tokens = np.mean(pooled, axis=0), _Sums.merged(by_sentence), _Sums.merged(by_token)
    largest = np.maximum(np.abs(tokens.totals).max(axis=1, keepdims=True), 1e-12)
    return {
        "vector": (vector / max(np.linalg.norm(vector), 1e-12)).astype(np.float16),
        "sentences": (sentences.totals / sentences.counts[:, None]).astype(np.float16),
        "lengths": sentences.counts.astype(np.int32),
        "tokens": tokens.keys.astype(np.int32),
        "token_states": np.round(127 * tokens.totals / largest).astype(np.int8),
    }

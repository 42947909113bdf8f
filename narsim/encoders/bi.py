"""Turn texts into vectors: chunk, encode, pool (Duluth, section 3.1)."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from tokenizers import Tokenizer

from narsim.encoders.cache import Arrays
from narsim.encoders.chunking import Chunk, pack
from narsim.encoders.network import Layout, Network, Tokens

Text = tuple[str, ...]  # a text's sentences


@dataclass(frozen=True)
class Reading:
    """What one pass over a text yields."""

    vector: np.ndarray  # the mean of the chunks' pooled vectors, normalised
    sentences: np.ndarray  # each sentence's mean token state, in the context of its chunk
    lengths: np.ndarray  # each sentence's tokens


def chunk_text(text: Text, tokenizer: Tokenizer, layout: Layout) -> list[Chunk]:
    """A sentence with no token that the model knows, such as a control character, reads as a stop."""
    tokenizer.encode_special_tokens = True  # "[SEP]" in a story is text
    sentences = [tokenizer.encode(sentence, add_special_tokens=False).ids for sentence in text]
    stop = tokenizer.encode(".", add_special_tokens=False).ids
    return pack([tokens or stop for tokens in sentences], layout.room)


def read(network: Network, texts: Sequence[Text]) -> Iterator[tuple[Text, Arrays]]:
    """Each text with the fields of its `Reading`, as soon as all its chunks are done."""
    layout = network.layout
    chunks = [(text, chunk) for text in texts for chunk in chunk_text(text, network.tokenizer, layout)]
    expected = Counter(text for text, _ in chunks)
    done = defaultdict(list)
    sequences = [Tokens(layout.before + chunk.tokens + layout.after) for _, chunk in chunks]
    for position, (pooled, states) in network.run(sequences):
        text, chunk = chunks[position]
        owners, starts, lengths = np.unique(chunk.owners, return_index=True, return_counts=True)
        sums = np.add.reduceat(states[len(layout.before) :][: len(chunk.tokens)], starts)
        done[text].append((pooled, owners, sums, lengths))
        if len(done[text]) == expected[text]:
            yield text, _combine(len(text), done.pop(text))


def _combine(count: int, chunks: Sequence[tuple[np.ndarray, ...]]) -> Arrays:
    pooled, owners, sums, lengths = zip(*chunks, strict=True)
    totals, tokens = np.zeros((count, sums[0].shape[1])), np.zeros(count, dtype=np.int32)
    np.add.at(totals, np.concatenate(owners), np.concatenate(sums))
    np.add.at(tokens, np.concatenate(owners), np.concatenate(lengths))
    vector = np.mean(pooled, axis=0)
    return {
        "vector": (vector / max(np.linalg.norm(vector), 1e-12)).astype(np.float16),
        "sentences": (totals / tokens[:, None]).astype(np.float16),
        "lengths": tokens,
    }

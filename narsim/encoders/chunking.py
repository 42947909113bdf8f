"""Tokenise a text and pack its sentences into chunks that fit an encoder's window, losing no token."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate

from tokenizers import Tokenizer

from narsim.encoders.network import TokenLayout


@dataclass
class Chunk:
    tokens: list[int] = field(default_factory=list)
    owners: list[int] = field(default_factory=list)  # the sentence that each token came from
    before: list[int] = field(default_factory=list)  # special tokens and the prefix


def chunk_text(text: Sequence[str], tokenizer: Tokenizer, layout: TokenLayout) -> list[Chunk]:
    """Each chunk has the tokens that its sentences would have as a text of their own."""
    prefix, sentences = _tokenise(text, tokenizer, layout.prefix)
    chunks = pack(sentences, layout.room - len(prefix))
    for chunk in chunks:
        chunk.before = layout.before + prefix
    for chunk in chunks[1:]:  # its first sentence now follows the prefix, not a space
        first = chunk.owners[0]
        if (length := chunk.owners.count(first)) == len(sentences[first]):
            prefix, [opening] = _tokenise([text[first]], tokenizer, layout.prefix)
            if len(prefix) + len(opening) + len(chunk.tokens) - length <= layout.room:
                chunk.before = layout.before + prefix
                chunk.tokens[:length], chunk.owners[:length] = opening, [first] * len(opening)
    return chunks


def _tokenise(text: Sequence[str], tokenizer: Tokenizer, prefix: str) -> tuple[list[int], list[list[int]]]:
    """The prefix's tokens and each sentence's, from one string: a token may hold the space before its word.

    A sentence with no token that the model knows, such as a control character, reads as a stop.
    """
    encoding = tokenizer.encode(prefix + " ".join(text), add_special_tokens=False)
    ends = [len(prefix), *(len(prefix) + end - 1 for end in accumulate(len(one) + 1 for one in text))]
    parts: list[list[int]] = [[] for _ in ends]
    for token, (_, end) in zip(encoding.ids, encoding.offsets, strict=True):
        parts[bisect_left(ends, end, lo=0 if prefix else 1)].append(token)
    stop = tokenizer.encode(".", add_special_tokens=False).ids
    return parts[0], [tokens or stop for tokens in parts[1:]]


def pack(sentences: Sequence[Sequence[int]], room: int) -> list[Chunk]:
    """Add whole sentences while they fit. One that is longer than the window is split evenly."""
    chunks = [Chunk()]
    for owner, tokens in enumerate(sentences):
        parts = -(-len(tokens) // room)
        for part in range(parts):
            piece = tokens[part * len(tokens) // parts : (part + 1) * len(tokens) // parts]
            if len(chunks[-1].tokens) + len(piece) > room:
                chunks.append(Chunk())
            chunks[-1].tokens += piece
            chunks[-1].owners += [owner] * len(piece)
    return chunks

"""Pack sentences into chunks that fit an encoder's window, losing no token."""

from collections.abc import Sequence
from dataclasses import dataclass, field


@dataclass
class Chunk:
    tokens: list[int] = field(default_factory=list)
    owners: list[int] = field(default_factory=list)  # the sentence that each token came from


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

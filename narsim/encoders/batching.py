"""Length-sorted batches of a bounded number of tokens, so that little of the work is padding."""

from collections.abc import Iterator, Sequence

import numpy as np

_MOST_PADDING = 1.1


def batches_by_length(lengths: Sequence[int], most_tokens: int) -> Iterator[list[int]]:
    """Positions of sequences, longest first. Padded, a batch fits `most_tokens`, or is one sequence."""
    batch: list[int] = []
    for position in sorted(range(len(lengths)), key=lambda i: -lengths[i]):
        longest = lengths[batch[0]] if batch else 0
        if longest * (len(batch) + 1) > most_tokens or longest > lengths[position] * _MOST_PADDING + 1:
            yield batch
            batch = []
        batch.append(position)
    if batch:
        yield batch


def pad(rows: Sequence[Sequence[int]], value: int) -> np.ndarray:
    padded = np.full((len(rows), max(map(len, rows))), value, dtype=np.int64)
    for target, row in zip(padded, rows, strict=True):
        target[: len(row)] = row
    return padded

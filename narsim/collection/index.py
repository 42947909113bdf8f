"""A corpus as one memory-mapped file: each story's vector in a compact form, and the story itself.

In order: a JSON header, the basis, the vectors in that basis, where each story's row starts and ends,
the rows as JSON, and a checksum.
"""

import json
from collections.abc import Callable, Iterator
from dataclasses import astuple, dataclass
from itertools import accumulate, islice
from pathlib import Path
from typing import BinaryIO, Protocol, Self

import numpy as np

from narsim.batches import batched
from narsim.data.triple import Story
from narsim.files.atomic import atomic_file
from narsim.progress import progress_bar

FORMAT = 1
DIMENSIONS = 512
SAMPLE = 2048  # stories on which the basis is fitted
_HEADER = 256  # bytes

Vectors = Callable[[list[Story]], np.ndarray]


class Stories(Protocol):
    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[Story]: ...


@dataclass(frozen=True)
class Index:
    stamp: str  # says what it was built from
    basis: np.ndarray
    vectors: np.ndarray
    bounds: np.ndarray
    rows: np.ndarray

    @classmethod
    def read(cls, path: Path) -> Self:
        """Raises ValueError for a file that is damaged or of another format."""
        with path.open("rb") as file:
            data = np.memmap(file, np.uint8, "r")
            if _checksum(file, len(data) - 8) != data[-8:].tobytes():
                raise ValueError("the checksum is wrong")
        header = json.loads(data[:_HEADER].tobytes())
        if header["format"] != FORMAT:
            raise ValueError(f"it has format {header['format']}")
        count, width, kept = header["shape"]
        _, basis, vectors, bounds, rows = np.split(np.asarray(data), _starts(count, width, kept))
        return cls(
            header["stamp"],
            basis.view("<f4").reshape(width, kept),
            vectors.view("<f4").reshape(count, kept),
            bounds.view("<u8").reshape(count, 2),
            rows,
        )

    def __len__(self) -> int:
        return len(self.vectors)

    def __getitem__(self, position: int) -> Story:
        start, end = self.bounds[position]
        return Story(*json.loads(self.rows[start:end].tobytes()))

    def nearest(self, vector: np.ndarray, count: int) -> list[int]:
        """The positions of the stories with the highest estimated cosine, in the corpus's order."""
        cosines = self.vectors @ (vector.astype(np.float32) @ self.basis)
        return sorted(np.argsort(-cosines, kind="stable")[:count].tolist())


def write_index(path: Path, stamp: str, stories: Stories, vectors: Vectors, batch_size: int) -> None:
    """Memory does not grow with the corpus, and the file appears whole or not at all."""
    sample = islice(stories, 0, None, -(-len(stories) // SAMPLE))
    basis = principal_axes(np.concatenate([vectors(batch) for batch in batched(sample, batch_size)]))
    shape = (len(stories), *basis.shape)
    _, vectors_start, bounds_start, rows_start = _starts(*shape)
    done = size = 0
    with atomic_file(path) as file, progress_bar(len(stories), "Indexing", "story") as bar:
        file.write(json.dumps({"format": FORMAT, "stamp": stamp, "shape": shape}).encode().ljust(_HEADER))
        file.write(basis.tobytes())
        for batch in batched(stories, batch_size):
            rows = [json.dumps(astuple(story)).encode() for story in batch]
            edges = list(accumulate(map(len, rows), initial=size))
            file.seek(vectors_start + done * basis[0].nbytes)
            file.write((vectors(batch) @ basis).astype("<f4").tobytes())
            file.seek(bounds_start + done * 16)
            file.write(np.array([edges[:-1], edges[1:]], "<u8").T.tobytes())
            file.seek(rows_start + size)
            file.writelines(rows)
            done, size = done + len(batch), edges[-1]
            bar.update(len(batch))
        file.write(b" " * (-file.tell() % 8))
        file.write(_checksum(file, file.tell()))


def principal_axes(sample: np.ndarray) -> np.ndarray:
    """Orthonormal columns that keep most of the sample's dot products: all, if it has few rows or columns."""
    if sample.shape[1] <= DIMENSIONS:
        return np.eye(sample.shape[1], dtype="<f4")
    _, mixtures = np.linalg.eigh(sample @ sample.T)
    return np.linalg.qr(sample.T @ mixtures[:, ::-1][:, :DIMENSIONS])[0].astype("<f4")


def _starts(count: int, width: int, kept: int) -> list[int]:
    """Of the basis, the vectors, the bounds and the rows."""
    return list(accumulate([_HEADER, 4 * width * kept, 4 * count * kept, 16 * count]))


def _checksum(file: BinaryIO, size: int) -> bytes:
    """The sum of the first `size` bytes as 64-bit words, which is quick enough to check on every opening."""
    total, block = size, 1 << 20
    file.seek(0)
    for start in range(0, size, block):
        total += int(np.frombuffer(file.read(min(block, size - start)), "<u8").sum())
    return (total % 2**64).to_bytes(8, "little")

"""A corpus as a folder of memory-mapped files: each story's vector in a compact form, and the story."""

import json
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from itertools import islice
from pathlib import Path
from typing import BinaryIO, Protocol, Self

import numpy as np

from narsim.batches import batched
from narsim.data.triple import Story
from narsim.files.derived import checksum
from narsim.progress import progress_bar

FORMAT = 2
DIMENSIONS = 512
SAMPLE = 2048  # stories on which the basis is fitted
_MANIFEST = "index.json"
_FILES = _BASIS, _VECTORS, _OFFSETS, _STORIES = "basis.npy", "vectors.npy", "offsets.npy", "stories.jsonl"

Embedder = Callable[[list[Story]], np.ndarray]


class Stories(Protocol):
    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[Story]: ...


@dataclass(frozen=True)
class Provenance:
    """Digests of what an index was built from."""

    corpus: str
    checkpoint: str


@dataclass(frozen=True)
class Index:
    provenance: Provenance
    basis: np.ndarray
    vectors: np.ndarray  # in that basis
    offsets: np.ndarray  # where each story's line starts, and where the last ends
    lines: np.ndarray  # the bytes of the stories, a JSON line each

    @classmethod
    def read(cls, folder: Path, provenance: Provenance) -> Self | None:
        """None unless the folder holds a whole, undamaged index of this format and provenance."""
        try:
            if (folder / _MANIFEST).read_bytes() != _manifest(folder, provenance):
                return None
        except OSError:
            return None
        basis, vectors, offsets = (np.load(folder / name, mmap_mode="r") for name in _FILES[:3])
        return cls(provenance, basis, vectors, offsets, np.memmap(folder / _STORIES, mode="r"))

    def __len__(self) -> int:
        return len(self.vectors)

    def __getitem__(self, position: int) -> Story:
        start, end = self.offsets[:-1][position], self.offsets[1:][position]
        return Story(*json.loads(self.lines[start:end].tobytes()))

    def nearest(self, vector: np.ndarray, count: int) -> list[int]:
        """The positions of the stories with the highest estimated cosine, in the corpus's order."""
        cosines = self.vectors @ (vector.astype(np.float32) @ self.basis)
        return sorted(np.argsort(-cosines, kind="stable")[:count].tolist())


def write_index(
    folder: Path, provenance: Provenance, stories: Stories, embedder: Embedder, batch_size: int
) -> None:
    """Memory does not grow with the corpus. The manifest comes last, and vouches for the other files."""
    sample = islice(stories, 0, None, -(-len(stories) // SAMPLE))
    basis = principal_axes(np.concatenate([embedder(batch) for batch in batched(sample, batch_size)]))
    folder.mkdir(exist_ok=True)
    np.save(folder / _BASIS, basis)
    with (
        _npy_file(folder / _VECTORS, "<f4", (len(stories), basis.shape[1])) as vectors,
        _npy_file(folder / _OFFSETS, "<i8", (len(stories) + 1,)) as offsets,
        (folder / _STORIES).open("wb") as file,
        progress_bar(len(stories), "Indexing", "story") as bar,
    ):
        offsets.write(bytes(8))
        for batch in batched(stories, batch_size):
            lines = [json.dumps([story.text, story.id, story.origin]).encode() + b"\n" for story in batch]
            vectors.write((embedder(batch) @ basis).astype("<f4").tobytes())
            offsets.write((file.tell() + np.cumsum([*map(len, lines)])).astype("<i8").tobytes())
            file.writelines(lines)
            bar.update(len(batch))
    (folder / _MANIFEST).write_bytes(_manifest(folder, provenance))


def principal_axes(sample: np.ndarray) -> np.ndarray:
    """Orthonormal columns that keep most of the sample's dot products: all, if it has few rows or columns."""
    if sample.shape[1] <= DIMENSIONS:
        return np.eye(sample.shape[1], dtype="<f4")
    _, mixtures = np.linalg.eigh(sample @ sample.T)
    return np.linalg.qr(sample.T @ mixtures[:, ::-1][:, :DIMENSIONS])[0].astype("<f4")


def _npy_file(path: Path, dtype: str, shape: tuple[int, ...]) -> BinaryIO:
    """Open for its rows to be appended. Written through a memory map, a full disk would kill the process."""
    file = path.open("wb")
    np.lib.format.write_array_header_1_0(file, {"descr": dtype, "fortran_order": False, "shape": shape})
    return file


def _manifest(folder: Path, provenance: Provenance) -> bytes:
    checksums = {name: checksum(folder / name) for name in _FILES}
    return json.dumps({"format": FORMAT, **asdict(provenance), "checksums": checksums}).encode()

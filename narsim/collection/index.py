"""A corpus as a folder of memory-mapped files: each story, its tags and its vector in a compact form."""

import hashlib
import json
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import count, islice
from pathlib import Path
from typing import BinaryIO, Protocol, Self

import numpy as np

from narsim.batches import batched
from narsim.cards.card import Card
from narsim.collection.tags import WIDTH, tag_rows
from narsim.data.triple import Story
from narsim.files.derived import checksum
from narsim.progress import progress_bar

FORMAT = 2
DIMENSIONS = 512
SAMPLE = 2048  # stories on which the basis is fitted
_MANIFEST = "index.json"
_ARRAYS = "basis.npy", "vectors.npy", "offsets.npy", "digests.npy", "tags.npy"
_BASIS, _VECTORS, _OFFSETS, _DIGESTS, _TAGS = _ARRAYS
_STORIES = "stories.jsonl"

Embedder = Callable[[list[Story]], np.ndarray]
Tagger = Callable[[list[Story]], list[Card | None]]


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
    digests: np.ndarray  # of the texts, which tell exact copies
    tags: np.ndarray  # the `tag_rows`
    lines: np.ndarray  # the bytes of the stories, a JSON line each

    @classmethod
    def read(cls, folder: Path, provenance: Provenance) -> Self | None:
        """None unless the folder holds a whole, undamaged index of this format and provenance."""
        try:
            if (folder / _MANIFEST).read_bytes() != _manifest(folder, provenance):
                return None
        except OSError:
            return None
        basis, vectors, offsets, digests, tags = (np.load(folder / name, mmap_mode="r") for name in _ARRAYS)
        return cls(provenance, basis, vectors, offsets, digests, tags, np.memmap(folder / _STORIES, mode="r"))

    def __len__(self) -> int:
        return len(self.vectors)

    def __getitem__(self, position: int) -> Story:
        start, end = self.offsets[:-1][position], self.offsets[1:][position]
        return Story(*json.loads(self.lines[start:end].tobytes(), parse_constant=lambda _: None))

    def __iter__(self) -> Iterator[Story]:
        return map(self.__getitem__, range(len(self)))

    @cached_property
    def originals(self) -> np.ndarray:
        """The position of the first story of each distinct text, in the corpus's order."""
        return np.sort(np.unique(self.digests, return_index=True)[1])

    def copies(self, position: int) -> list[int]:
        """The positions of all stories with this one's text, its own among them."""
        return np.flatnonzero(self.digests == self.digests[position]).tolist()

    def nearest(self, vector: np.ndarray, count: int, among: np.ndarray | None = None) -> list[int]:
        """The positions of the stories with the highest estimated cosine, in the corpus's order."""
        cosines = self.vectors @ (vector.astype(np.float32) @ self.basis)
        among = self.originals if among is None else among
        return sorted(among[np.argsort(-cosines[among], kind="stable")[:count]].tolist())


def write_index(
    folder: Path,
    provenance: Provenance,
    stories: Stories,
    embedder: Embedder,
    batch_size: int,
    tagger: Tagger | None = None,
) -> None:
    """Memory does not grow with the corpus. The manifest comes last, and vouches for the other files."""
    stride, sample = -(-len(stories) // SAMPLE), []
    with progress_bar(len(stories), "Indexing", "story") as bar:
        for batch in batched(islice(stories, 0, None, stride), batch_size):
            sample.append(embedder(batch))
            bar.update(len(batch))
        basis = principal_axes(np.concatenate(sample))
        folder.mkdir(exist_ok=True)
        np.save(folder / _BASIS, basis)
        for written in _write_rows(folder, stories, basis, embedder, batch_size, tagger):
            bar.update(sum(position % stride > 0 for position in written))  # the sample is counted already
    (folder / _MANIFEST).write_bytes(_manifest(folder, provenance))


def _write_rows(
    folder: Path,
    stories: Stories,
    basis: np.ndarray,
    embedder: Embedder,
    batch_size: int,
    tagger: Tagger | None,
) -> Iterator[range]:
    """Gives the positions of each batch once it is written."""
    with (
        _npy_file(folder / _VECTORS, "<f4", (len(stories), basis.shape[1])) as vectors,
        _npy_file(folder / _OFFSETS, "<i8", (len(stories) + 1,)) as offsets,
        _npy_file(folder / _DIGESTS, "<u8", (len(stories),)) as digests,
        _npy_file(folder / _TAGS, "|u1", (len(stories), WIDTH)) as tags,
        (folder / _STORIES).open("wb") as file,
    ):
        offsets.write(bytes(8))
        for start, batch in zip(count(0, batch_size), batched(stories, batch_size)):
            lines = [story_line(story) for story in batch]
            vectors.write((embedder(batch) @ basis).astype("<f4").tobytes())
            offsets.write((file.tell() + np.cumsum([*map(len, lines)])).astype("<i8").tobytes())
            digests.writelines(hashlib.sha256(ascii(story.text).encode()).digest()[:8] for story in batch)
            tags.write(tag_rows(tagger(batch) if tagger else [None] * len(batch)).tobytes())
            file.writelines(lines)
            yield range(start, start + len(batch))


def story_line(story: Story) -> bytes:
    """A cell that JSON lacks, such as a date, becomes text."""
    fields = [story.text, story.id, story.origin, dict(story.extra)]
    return json.dumps(fields, default=str, skipkeys=True).encode() + b"\n"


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
    checksums = {name: checksum(folder / name) for name in (*_ARRAYS, _STORIES)}
    return json.dumps({"format": FORMAT, **asdict(provenance), "checksums": checksums}).encode()

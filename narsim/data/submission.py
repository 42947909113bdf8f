"""Predictions, vectors and submission zips, streamed and written atomically."""

import shutil
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import numpy as np

from narsim.errors import NarSimError
from narsim.files.atomic import atomic_file
from narsim.files.outputs import is_table, suffix_of, warn_if_misnamed, write_jsonl
from narsim.files.source import Source, reading, unpacking
from narsim.files.xlsx_rows import WORKBOOK
from narsim.paths import expand
from narsim.progress import log

TRACK_A, TRACK_B = "track_a.jsonl", "track_b.npy"
_DIMENSIONS = range(10, 8193)  # what the task accepts for Track B


def track_a_of(source: Source) -> Source:
    """The Track A file of a submission zip; any other source as it is."""
    members = source.members()
    if not members or WORKBOOK in members:
        return source
    if TRACK_A not in members:
        raise NarSimError(f"{source.name}: has no {TRACK_A} at its root")
    return source.member(TRACK_A)


@contextmanager
def submission(path: str | Path, track_b: Path | None = None) -> Iterator[Callable[[bool], None]]:
    """Gives a function that writes the next Track A answer, to JSONL or to a zip."""
    if track_b is not None and suffix_of(path) != ".zip":
        raise NarSimError(f"{path}: only a .zip can hold the Track B vectors too")
    if is_table(path) or suffix_of(path) == ".npy":
        raise NarSimError(f"{path}: predictions for Track A are JSON lines; name a .jsonl or .zip file")
    if track_b is not None:
        _check_track_b(track_b)
    if suffix_of(path) != ".zip":
        warn_if_misnamed(path)
    dropped = track_b is None and _zip_holds(path, TRACK_B)
    with _track(path, TRACK_A) as (file, archive):
        yield lambda answer: write_jsonl(file, {"text_a_is_closer": bool(answer)})
        if archive and track_b is not None:
            file.close()
            with reading(track_b), expand(track_b).open("rb") as vectors, _member(archive, TRACK_B) as copy:
                shutil.copyfileobj(vectors, copy)
    if dropped:
        log.warning(f"{path} no longer holds its earlier {TRACK_B}; `narsim embed` adds one to a zip.")


@contextmanager
def vector_file(path: str | Path, rows: int) -> Iterator[Callable[[np.ndarray], None]]:
    """Gives a function that writes the next batch of `rows` vectors, to a .npy file or to a zip."""
    if is_table(path) or suffix_of(path) in (".json", ".jsonl"):
        raise NarSimError(f"{path}: vectors are a NumPy array; name a .npy or .zip file")
    written, width = 0, None

    def write(batch: np.ndarray) -> None:
        nonlocal written, width
        batch = np.asarray(batch, dtype="<f4")
        if batch.ndim != 2 or width not in (None, batch.shape[1]):
            raise ValueError(f"a batch of shape {batch.shape} does not fit the vectors before it")
        if not np.isfinite(batch).all():
            raise NarSimError(f"{path}: not written, as the encoder gave a vector that is not finite")
        if width is None:
            width = batch.shape[1]
            if archive:
                _check_shape((rows, width), path)
            header = {"descr": "<f4", "fortran_order": False, "shape": (rows, width)}
            np.lib.format.write_array_header_1_0(file, header)
        file.write(batch.tobytes())
        written += len(batch)

    with _track(path, TRACK_B, keep=TRACK_A) as (file, archive):
        yield write
        if written != rows or width is None:
            raise ValueError(f"{path} was to hold {rows} vectors, but got {written}")


@contextmanager
def _track(
    path: str | Path, name: str, keep: str | None = None
) -> Iterator[tuple[IO[bytes], zipfile.ZipFile | None]]:
    """Where a track goes: the file itself, or its member of a zip, after the old zip's member `keep`."""
    with atomic_file(path) as file:
        if suffix_of(path) != ".zip":
            yield file, None
            return
        with zipfile.ZipFile(file, "w") as archive:
            if keep and _zip_holds(path, keep):
                with (
                    unpacking(path, "zip"),
                    zipfile.ZipFile(expand(path)) as old,
                    old.open(keep) as kept,
                    _member(archive, keep) as copy,
                ):
                    shutil.copyfileobj(kept, copy)
            with _member(archive, name) as member:
                yield member, archive


def _member(archive: zipfile.ZipFile, name: str) -> IO[bytes]:
    """Undated, so that the same answers give the same bytes."""
    info = zipfile.ZipInfo(name)
    info.compress_type, info.external_attr = zipfile.ZIP_DEFLATED, 0o100644 << 16
    return archive.open(info, "w", force_zip64=name == TRACK_B)


def _zip_holds(path: str | Path, name: str) -> bool:
    with suppress(OSError, zipfile.BadZipFile):
        if suffix_of(path) == ".zip" and expand(path).is_file():
            with zipfile.ZipFile(expand(path)) as archive:
                return name in archive.namelist()
    return False


def _check_track_b(path: Path) -> None:
    with reading(path):
        expand(path).open("rb").close()
    with unpacking(path, ".npy"):
        vectors = np.lib.format.open_memmap(expand(path), mode="r")
    _check_shape(vectors.shape, path)
    blocks = (vectors[start : start + 1024] for start in range(0, len(vectors), 1024))
    if vectors.dtype.kind not in "fiu" or not all(np.isfinite(block).all() for block in blocks):
        raise NarSimError(f"{path}: holds values that are not finite numbers")


def _check_shape(shape: tuple[int, ...], path: str | Path) -> None:
    if len(shape) != 2 or not shape[0] or shape[1] not in _DIMENSIONS:
        raise NarSimError(f"{path}: Track B needs a row of 10 to 8,192 numbers per story, not shape {shape}")

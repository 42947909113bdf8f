"""Files that appear whole or not at all."""

import errno
import io
import os
import secrets
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import takewhile
from pathlib import Path
from typing import Any, BinaryIO

from narsim.errors import NarSimError
from narsim.paths import expand

_FULL = (errno.ENOSPC, errno.EDQUOT)


def check_writable(outputs: Iterable[str | Path | None], inputs: Iterable[str | Path | None]) -> None:
    """Refuse, before the heavy work, outputs that could not be written or would destroy something."""
    sources = [path for path in inputs if path is not None and str(path) != "-"]
    earlier: list[str | Path] = []
    for output in outputs:
        if output is None or str(output) == "-":
            continue
        with _writing(output):
            _check_target(output)
            if _is_stream(expand(output)):
                continue
            target = _real(output)
            for source in sources:
                if _same(output, source):
                    raise NarSimError(f"{output}: would overwrite the input {source}; name another file")
            for other in earlier:
                if _same(output, other) or target in _real(other).parents or _real(other) in target.parents:
                    raise NarSimError(f"{output}: clashes with the output {other}; give each its own file")
            with tempfile.TemporaryFile(dir=next(folder for folder in target.parents if folder.exists())):
                earlier.append(output)


@contextmanager
def atomic_file(path: str | Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` if the block succeeds. `-` is standard output."""
    name = "standard output" if str(path) == "-" else path
    if str(path) != "-":
        with _writing(name):
            _check_target(path)
    with _streamed(path, name) if str(path) == "-" or _is_stream(expand(path)) else _replaced(path) as file:
        try:
            yield file
        except OSError as error:  # libraries that write to the descriptor itself get past _NamedFile
            if error.errno in _FULL and error.filename is None:
                raise _cannot_write(name, error) from None
            raise


@contextmanager
def _replaced(path: str | Path) -> Iterator[BinaryIO]:
    target = _real(path)  # a link is written through, not replaced
    temporary = target.with_name(f".narsim-{secrets.token_hex(8)}.tmp")
    new_folders = list(takewhile(lambda folder: not folder.exists(), target.parents))
    try:
        with _writing(path):
            target.parent.mkdir(parents=True, exist_ok=True)
            raw = _NamedFile(temporary, path)
        with raw:
            file = io.BufferedRandom(raw)
            yield file
            with _writing(path):
                file.flush()
                os.fsync(raw.fileno())
        with _writing(path):
            with suppress(OSError):  # there is no older file, or the file system has no modes
                shutil.copymode(target, temporary)
            temporary.replace(target)
    except BaseException:
        with suppress(OSError):
            temporary.unlink(missing_ok=True)
            for folder in new_folders:
                folder.rmdir()
        raise


@contextmanager
def _streamed(path: str | Path, name: str | Path) -> Iterator[BinaryIO]:
    """What goes to a device or pipe cannot be taken back, so it waits in a temporary file."""
    with _writing(name):
        folder = tempfile.TemporaryDirectory(prefix="narsim-")
    with folder, _NamedFile(Path(folder.name, "output"), f"{name} (held in {folder.name})") as raw:
        file = io.BufferedRandom(raw)
        yield file
        file.seek(0)
        with _writing(name):
            if str(path) == "-":
                sys.stdout.flush()
                shutil.copyfileobj(file, sys.stdout.buffer)
                sys.stdout.buffer.flush()
            else:
                with expand(path).open("ab") as stream:
                    shutil.copyfileobj(file, stream)


class _NamedFile(io.FileIO):
    """A new file whose failures name the output, even when several are open at once."""

    def __init__(self, path: Path, output: str | Path) -> None:
        super().__init__(path, "x+")
        self.output = output

    def write(self, data: Any, /) -> int:
        with _writing(self.output):
            return super().write(data)


@contextmanager
def _writing(name: str | Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:  # the reader has had enough, as `head` does; that is no fault
        raise
    except OSError as error:
        raise _cannot_write(name, error) from None


def _cannot_write(name: str | Path, error: OSError) -> NarSimError:
    cause = "the disk is full" if error.errno in _FULL else error.strerror or error
    return NarSimError(f"{name}: cannot be written: {cause}")


def _check_target(output: str | Path) -> None:
    path = expand(output)
    if path.is_dir() or str(output).endswith(("/", os.sep)):
        raise NarSimError(f"{output}: is a folder; name a file in it")
    with suppress(FileNotFoundError):
        path.stat()  # raises for a loop of links, too long a name, or a file in a folder's place
        if not os.access(path, os.W_OK):
            raise NarSimError(f"{output}: cannot be written: the file is read-only")


def _is_stream(path: Path) -> bool:
    """A device, a pipe, or a descriptor that the shell opened, even on an ordinary file."""
    opened = str(path).startswith(("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/"))
    return opened or (path.exists() and not path.is_file())


def _real(path: str | Path) -> Path:
    return Path(os.path.realpath(expand(path)))


def _same(one: str | Path, other: str | Path) -> bool:
    with suppress(OSError):
        return expand(one).samefile(expand(other))
    return _real(one) == _real(other)

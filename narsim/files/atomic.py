"""Files that appear whole or not at all."""

import errno
import io
import os
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from itertools import takewhile
from pathlib import Path
from typing import Any, BinaryIO

from narsim.errors import NarSimError
from narsim.files.scratch import scratch_file
from narsim.paths import expand

_FULL = (errno.ENOSPC, errno.EDQUOT)
_OPENED = ("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/")  # by the shell, even on a file


def check_writable(outputs: Iterable[str | Path | None], inputs: Iterable[str | Path | None]) -> None:
    """Refuse, before the heavy work, outputs that could not be written or would destroy something."""
    sources = [path for path in inputs if path is not None and str(path) != "-"]
    earlier: list[str | Path] = []
    for output in outputs:
        if output is None:
            continue
        with _writing(output):
            if not (target := _target(output)):
                continue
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
    with ExitStack() as stack:
        with _writing(name):
            target = _target(path)
            if target:
                new_folders = list(takewhile(lambda folder: not folder.exists(), target.parents))
                stack.callback(_remove_empty, new_folders)
                target.parent.mkdir(parents=True, exist_ok=True)
            temporary = stack.enter_context(scratch_file(target and target.parent))
            raw = stack.enter_context(
                _NamedFile(temporary, name if target else f"{name} (held in {temporary})")
            )
        file = io.BufferedRandom(raw)
        try:
            yield file
        except OSError as error:  # libraries that write to the descriptor itself get past _NamedFile
            if error.errno in _FULL and error.filename is None:
                raise _cannot_write(name, error) from None
            raise
        with _writing(name):
            file.flush()
            if not target:
                return _send(file, path)
            os.fsync(raw.fileno())
            raw.close()
            with suppress(OSError):  # there is no older file, or the file system has no modes
                shutil.copymode(target, temporary)
            temporary.replace(target)


def _send(file: BinaryIO, path: str | Path) -> None:
    file.seek(0)
    sys.stdout.flush()
    with nullcontext(sys.stdout.buffer) if str(path) == "-" else expand(path).open("ab") as stream:
        shutil.copyfileobj(file, stream)
        stream.flush()


def _remove_empty(folders: list[Path]) -> None:
    with suppress(OSError):
        for folder in folders:
            folder.rmdir()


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


def _target(output: str | Path) -> Path | None:
    """The file to replace, behind any link. None for a stream, from which nothing can be taken back."""
    if str(output) == "-":
        return None
    path = expand(output)
    if path.is_dir() or str(output).endswith(("/", os.sep)):
        raise NarSimError(f"{output}: is a folder; name a file in it")
    with suppress(FileNotFoundError):
        path.stat()  # raises for a loop of links, too long a name, or a file in a folder's place
        if not os.access(path, os.W_OK):
            raise NarSimError(f"{output}: cannot be written: the file is read-only")
        if not path.is_file() or str(path).startswith(_OPENED):
            return None
    return _real(output)


def _real(path: str | Path) -> Path:
    return Path(os.path.realpath(expand(path)))


def _same(one: str | Path, other: str | Path) -> bool:
    with suppress(OSError):
        return expand(one).samefile(expand(other))
    return _real(one) == _real(other)

"""An input that can be read many times, whether it is a file, a pipe or a member of a zip."""

import bz2
import codecs
import gzip
import lzma
import re
import sys
import weakref
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import IO, Self, TextIO

from narsim.errors import NarSimError
from narsim.files import limits
from narsim.files.encodings import encoding_of
from narsim.files.scratch import scratch_file
from narsim.paths import expand
from narsim.progress import log

BLOCK = 1 << 20
UNDECODED = re.compile(r"[\udc80-\udcff]")  # what `Source.text` gives for a byte that is no character
BAD_BYTES = "the text is damaged, cut off or of mixed encodings; save the file as UTF-8"
_PACKED = {rb"\x1f\x8b": gzip, rb"BZh\d1AY&SY": bz2, rb"\xfd7zXZ\x00": lzma}
codecs.register_error("narsim.mark", lambda error: ("\udcff", error.end))


@contextmanager
def reading(name: str | Path) -> Iterator[None]:
    """Report the system's refusals under the input's name."""
    try:
        yield
    except FileNotFoundError:
        raise NarSimError(f"{name}: no such file") from None
    except OSError as error:
        raise NarSimError(f"{name}: cannot be read: {error.strerror or error}") from None


@contextmanager
def unpacking(name: str | Path, kind: str) -> Iterator[None]:
    """Report damage to an archive, for which the zip and XML parsers raise errors of every type."""
    try:
        yield
    except NarSimError:
        raise
    except Exception as error:
        reason = "".join(filter(str.isprintable, str(error).partition("\n")[0][:100]))
        raise NarSimError(f"{name}: the {kind} file is damaged or cut off ({reason})") from None


class Source:
    """Bytes on disk, and the name that messages give them."""

    def __init__(self, path: Path, name: str) -> None:
        self.path = path
        self.name = name
        self.suffix = Path(re.sub(r"\.(gz|bz2|xz)$", "", name.lower())).suffix
        self._warned: set[str] = set()

    @classmethod
    def open(cls, path: str | Path) -> Self:
        """A file, a pipe or `-`, unpacked if it is compressed."""
        source = cls._open(path)
        for magic, packer in _PACKED.items():
            if re.match(magic, source.head):
                with unpacking(source.name, packer.__name__), packer.open(source.path) as stream:
                    return cls.spool(stream, source.name)
        return source

    @classmethod
    def _open(cls, path: str | Path) -> Self:
        if str(path) == "-":
            with reading("standard input"):
                if sys.stdin.isatty():
                    log.warning("Reading standard input; end it with Ctrl-D.")
                return cls.spool(sys.stdin.buffer, "standard input")
        name, path = str(path), expand(path)
        with reading(name):
            if path.is_dir():
                raise NarSimError(f"{name}: is a folder; name a file in it")
            with path.open("rb") as file:
                reopens = path.is_file() and not name.startswith(("/dev/stdin", "/dev/fd/"))
                return cls(path.absolute(), name) if reopens else cls.spool(file, name)

    @classmethod
    def spool(cls, stream: IO[bytes], name: str) -> Self:
        """Copy a stream to a temporary file that lasts as long as the source."""
        scratch = ExitStack()
        source = cls(scratch.enter_context(scratch_file()), name)
        weakref.finalize(source, scratch.close)
        with source.path.open("wb") as copy:
            while block := stream.read(BLOCK):
                copy.write(block)
                if copy.tell() > limits.PIPED_BYTES:
                    raise NarSimError(
                        f"{name}: is past {limits.PIPED_BYTES // 10**9} GB; name a plain file instead"
                    )
        return source

    @cached_property
    def head(self) -> bytes:
        with reading(self.name), self.path.open("rb") as file:
            return file.read(4096)

    @cached_property
    def encoding(self) -> str:
        return encoding_of(self.path)

    def members(self) -> list[str]:
        """The names in a zip archive, and none for another file. zipfile keeps to the declared sizes."""
        if not self.head.startswith(b"PK\x03\x04"):
            return []
        with unpacking(self.name, "xlsx or zip"), zipfile.ZipFile(self.path) as archive:
            members = archive.infolist()
        if sum(member.file_size for member in members) > limits.UNPACKED_BYTES:
            limit = f"{limits.UNPACKED_BYTES // 10**6} MB"
            raise NarSimError(f"{self.name}: it unpacks to more than the limit of {limit}; use JSONL or CSV")
        if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
            raise NarSimError(f"{self.name}: it is not packed by the usual deflate method; unpack it first")
        return [member.filename for member in members]

    def member(self, name: str) -> Self:
        with unpacking(self.name, "zip"), zipfile.ZipFile(self.path) as archive, archive.open(name) as member:
            return self.spool(member, f"{self.name}/{name}")

    def text(self) -> TextIO:
        return self.path.open(encoding=self.encoding, errors="narsim.mark", newline="")

    def lines(self) -> Iterator[str]:
        """Lines as an editor counts them, with their endings."""
        with self.text() as file:
            number = 0
            while line := file.readline(limits.ROW_CHARACTERS + 1):
                number += 1
                if len(line) > limits.ROW_CHARACTERS:
                    raise NarSimError(f"{self.at(number)}: {limits.ROW_TOO_LONG}")
                yield line.lstrip("\ufeff")  # joined files have a mark in the middle

    def warn(self, origin: str, message: str) -> None:
        """Once, however often the source is read."""
        if message not in self._warned:
            self._warned.add(message)
            log.warning(f"{origin}: {message}")

    def at(self, line: int) -> str:
        return f"{self.name}, line {line}"

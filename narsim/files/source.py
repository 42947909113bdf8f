"""An input that can be read many times, whether it is a file, a pipe or a member of a zip."""

import codecs
import math
import re
import sys
import weakref
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import IO, Self, TextIO

from charset_normalizer import from_bytes

from narsim.errors import NarSimError
from narsim.files import limits
from narsim.files.scratch import scratch_file
from narsim.paths import expand
from narsim.progress import log

BLOCK = 1 << 20
_SAMPLE = 1 << 16
UNDECODED = re.compile(r"[\udc80-\udcff]")  # what `Source.text` gives for a byte that is no character
BAD_BYTES = "the text is damaged, cut off or of mixed encodings; save the file as UTF-8"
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


def _is_utf8(sample: bytes) -> bool:
    """Even with a broken byte: its row is then refused, where Windows-1252 would garble every accent."""
    text = sample.decode(errors="ignore")
    broken, accents = len(sample) - len(text.encode()), len(text) - len(text.encode("ascii", "ignore"))
    return broken <= accents and sample.count(0) * 8 <= len(sample)


class Source:
    """Bytes on disk, and the name that messages give them."""

    def __init__(self, path: Path, name: str) -> None:
        self.path = path
        self.name = name

    @classmethod
    def open(cls, path: str | Path) -> Self:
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
                        f"{name}: is past {limits.PIPED_BYTES // 10**9} GB; name a file instead"
                    )
        return source

    @cached_property
    def head(self) -> bytes:
        with reading(self.name), self.path.open("rb") as file:
            return file.read(4096)

    @cached_property
    def encoding(self) -> str:
        """Judged by the first block that is not plain ASCII."""
        with self.path.open("rb") as file:
            blocks = iter(lambda: file.read(_SAMPLE), b"")
            sample = next((block for block in blocks if not block.isascii() or not _is_utf8(block)), b"")
            while not sample[-4:].isascii() and len(sample) < BLOCK and (rest := file.read(4)):
                sample += rest  # not to end inside a character
        if _is_utf8(sample):
            return "utf_8"
        choices = ["cp1252", "utf_16", "utf_32"]  # the last two only with a byte-order mark
        if b"\0" in sample:  # UTF-16 may have no mark, and be cut off
            choices, sample = [*choices, "utf_16_le", "utf_16_be"], sample[: len(sample) // 2 * 2]
        match = from_bytes(sample, cp_isolation=choices, threshold=math.inf).best()
        return match.encoding if match else "cp1252"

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

    def at(self, line: int) -> str:
        return f"{self.name}, line {line}"

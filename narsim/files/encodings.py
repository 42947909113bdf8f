"""Which of the documented encodings a file is in."""

import math
from pathlib import Path

from charset_normalizer import from_bytes

_SAMPLE = 1 << 16


def encoding_of(path: Path) -> str:
    """Judged by the first block that is not plain ASCII."""
    with path.open("rb") as file:
        blocks = iter(lambda: file.read(_SAMPLE), b"")
        sample = next((block for block in blocks if not block.isascii() or not _is_utf8(block)), b"")
        while not sample[-4:].isascii() and len(sample) < 2 * _SAMPLE and (rest := file.read(4)):
            sample += rest  # not to end inside a character
    if _is_utf8(sample):
        return "utf_8"
    choices = ["cp1252", "utf_16", "utf_32"]  # the last two only with a byte-order mark
    if b"\0" in sample:  # UTF-16 may have no mark, and be cut off
        choices, sample = [*choices, "utf_16_le", "utf_16_be"], sample[: len(sample) // 2 * 2]
    match = from_bytes(sample, cp_isolation=choices, threshold=math.inf).best()
    return match.encoding if match else "cp1252"


def _is_utf8(sample: bytes) -> bool:
    """Even with a broken byte: its row is then refused, where Windows-1252 would garble every accent."""
    text = sample.decode(errors="ignore")
    broken, accents = len(sample) - len(text.encode()), len(text) - len(text.encode("ascii", "ignore"))
    return broken <= accents and sample.count(0) * 8 <= len(sample)

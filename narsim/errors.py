"""The one kind of error that users see."""

import re
import reprlib

# Control codes other than line breaks and tabs, and the marks that reverse the direction of text.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class NarSimError(Exception):
    """A fault that the user can mend. The command line prints its message without a traceback."""

    def __str__(self) -> str:
        return printable(super().__str__())


def printable(text: str) -> str:
    """With control codes spelled out, so that a file's name cannot command the terminal."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def first_line(error: BaseException) -> str:
    """Another library's error, short enough to quote in a message."""
    lines = [line.strip() for line in str(error).splitlines() if line.strip()]
    return lines[0][:300] if lines else type(error).__name__


def brief(value: object) -> str:
    """A value as a message may quote it: short, on one line, and free of control codes."""
    return reprlib.repr(value)[:60]

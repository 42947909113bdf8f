"""The one kind of error that users see."""

import reprlib


class NarSimError(Exception):
    """A fault that the user can mend. The command line prints its message without a traceback."""


def first_line(error: BaseException) -> str:
    """Another library's error, short enough to quote in a message."""
    lines = [line.strip() for line in str(error).splitlines() if line.strip()]
    return lines[0][:300] if lines else type(error).__name__


def brief(value: object) -> str:
    """A value as a message may quote it: short, on one line, and free of control codes."""
    return reprlib.repr(value)[:60]

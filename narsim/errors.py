"""The one kind of error that users see."""


class NarSimError(Exception):
    """A fault that the user can mend. The command line prints its message without a traceback."""


def first_line(error: BaseException) -> str:
    """Another library's error, short enough to quote in a message."""
    lines = [line.strip() for line in str(error).splitlines() if line.strip()]
    return lines[0][:300] if lines else type(error).__name__

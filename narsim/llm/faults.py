"""The ways in which one request goes unanswered. A fault that spoils every request is a NarSimError."""

from collections.abc import Iterable
from pathlib import Path

from narsim.errors import NarSimError


class AnswersPending(NarSimError):
    """The run needs the results of the requests in `files`. The command line exits with status 3."""

    def __init__(self, message: str, files: Iterable[Path] = ()) -> None:
        super().__init__(message)
        self.files = list(files)


class NoAnswer(Exception):
    """This answer cannot be had. The message is the reason, as a clause."""


class BadReply(NoAnswer):
    """The model replied, but not in the form asked for. Another sample may do better."""


class StillThinking(BadReply):
    """The model spent its tokens on thinking. Only a higher limit can help."""

    def __init__(self) -> None:
        super().__init__("the reply was cut off while the model was thinking")


class Unavailable(NoAnswer):
    """A timeout, a rate limit or a fault of the server. Worth another try after a pause."""

    def __init__(self, reason: str, retry_after: float = 0) -> None:
        super().__init__(reason)
        self.retry_after = retry_after


class Deferred(NoAnswer):
    """The request goes into a batch file, and a later run will find its answer."""


class Adjusted(Exception):
    """The server rejected a parameter, and the back end will now do without it."""

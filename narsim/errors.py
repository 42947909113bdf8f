"""The one kind of error that users see."""


class NarSimError(Exception):
    """A fault that the user can mend. The command line prints its message without a traceback."""

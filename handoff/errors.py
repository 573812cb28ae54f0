"""The errors that a user is meant to read."""


class HandoffError(Exception):
    """One line: the cause, then the next thing to try."""

    exit_code = 1


class NeedsAttention(HandoffError):
    """Nothing broke, but a person or an agent has to decide something first."""

    exit_code = 2

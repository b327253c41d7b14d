"""Why a value that a tool returned cannot be sent."""

MAX_RESULT_BYTES = 64 << 20
SAFE_LENGTH = MAX_RESULT_BYTES // 4  # A character takes at most four bytes.


class TooLarge(Exception):
    """The result is over the limit."""


class NoJsonForm(Exception):
    """The result cannot be written as JSON. The cause says why."""

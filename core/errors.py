"""The one exception that reaches users."""

import contextlib
from collections.abc import Iterator


class LimnerError(Exception):
    """Something the user can mend. The message is one line that names the cause and the cure."""


@contextlib.contextmanager
def about(name: str) -> Iterator[None]:
    """Begin the message of any `LimnerError` with a file's name."""
    try:
        yield
    except LimnerError as error:
        raise LimnerError(f"{name}: {error}") from None

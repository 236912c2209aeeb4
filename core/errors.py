"""The one kind of exception that reaches users."""

import contextlib
from collections.abc import Iterator


class LimnerError(Exception):
    """Something the user can mend. The message is one line that names the cause and the cure."""


class OptionError(LimnerError, ValueError):
    """A fault in one option or input, which the page calls by its own label."""

    def __init__(self, option: str, problem: str) -> None:
        super().__init__(option, problem)
        self.option, self.problem = option, problem

    def __str__(self) -> str:
        return f"{self.option}: {self.problem}"


class IncompleteError(LimnerError):
    """A drawing that needs more strokes. While it is being drawn, that is no fault."""


@contextlib.contextmanager
def about(name: str) -> Iterator[None]:
    """Begin the message of any `LimnerError` with a file's name."""
    try:
        yield
    except (OptionError, IncompleteError):
        raise
    except LimnerError as error:
        raise LimnerError(f"{name}: {error}") from None

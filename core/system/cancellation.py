"""Ends a job from another thread, without waiting for its next preview."""

import contextlib
from collections.abc import Callable, Iterator
from contextvars import ContextVar


class Cancelled(BaseException):
    """Unwinds a cancelled job. It is no `Exception`, so that no handler takes it for a fault in a file."""


class Token:
    """One job's flag. Its thread makes it current with `scope`."""

    def __init__(self) -> None:
        self.cancelled = False
        self._interrupts: set[Callable[[], object]] = set()

    def cancel(self) -> None:
        """Set the flag, and interrupt what the job is waiting for."""
        self.cancelled = True
        for interrupt in self._interrupts.copy():
            interrupt()

    def check(self) -> None:
        """Raise `Cancelled` if it is."""
        if self.cancelled:
            raise Cancelled

    @contextlib.contextmanager
    def interrupting(self, interrupt: Callable[[], object]) -> Iterator[None]:
        """Call `interrupt` if the job is cancelled meanwhile."""
        self._interrupts.add(interrupt)
        try:
            self.check()
            yield
        finally:
            self._interrupts.discard(interrupt)
            self.check()

    @contextlib.contextmanager
    def scope(self) -> Iterator[None]:
        """Make this the token that `current` gives."""
        outer = _current.set(self)
        try:
            yield
        finally:
            _current.reset(outer)


_current: ContextVar[Token] = ContextVar("token")


def current() -> Token:
    """The running job's token. Outside a job, one that nobody can cancel."""
    return _current.get(None) or Token()

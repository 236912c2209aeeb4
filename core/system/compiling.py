"""Tells the user why the first run after an install is slow."""

import sys
from typing import Any

from numba.core import event

NOTICE = "Compiling for this machine, once"


class _Listener(event.Listener):  # type: ignore[misc]
    """Numba compiles under one lock, so these calls never overlap."""

    depth, announced = 0, False

    def on_start(self, _: Any) -> None:
        self.depth += 1
        if not self.announced and sys.stderr is not None and sys.stderr.isatty():
            print(f"limner: {NOTICE}; later runs start at once", file=sys.stderr)
        self.announced = True

    def on_end(self, _: Any) -> None:
        self.depth -= 1


_listener = _Listener()


def watch() -> None:
    """Call once, before any kernel runs."""
    event.register("numba:compile", _listener)


def is_compiling() -> bool:
    """Whether a job is waiting for a kernel that was not in the cache."""
    return _listener.depth > 0

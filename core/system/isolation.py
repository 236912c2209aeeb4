"""Runs a function in another process, under a cap on time and memory.

resvg and Skia hold the GIL and cannot be interrupted, and a few lines of SVG can keep them busy for hours. In this
process they would freeze every visitor's page, and take the server with them when they ran out of memory.
"""

import atexit
import contextlib
import os
import pickle
import subprocess
import sys
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import TypeVar, cast

from core.system import cancellation

T = TypeVar("T")

_idle: deque[subprocess.Popen[bytes]] = deque()


@cache
def _spawner() -> ThreadPoolExecutor:
    """A worker dies with the thread that started it, so that must be one that lasts as long as the process."""
    return ThreadPoolExecutor(1, thread_name_prefix="limner-spawner")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)
    os.register_at_fork(after_in_child=_spawner.cache_clear)


class ExhaustedError(Exception):
    """The work passed a cap, or took its process down."""


def isolated(work: Callable[[], T], seconds: float, most_bytes: int) -> T:
    """What `work` returns or raises. It travels as a pickle, to a worker that is kept for the next call."""
    worker = _worker()
    assert worker.stdin and worker.stdout
    try:
        with cancellation.current().interrupting(worker.kill):
            pickle.dump((work, seconds, most_bytes), worker.stdin)
            worker.stdin.flush()
            answer: T | Exception = pickle.load(worker.stdout)
    except BaseException as error:
        _dismiss(worker)
        if isinstance(error, EOFError | OSError | pickle.UnpicklingError):
            raise ExhaustedError from None
        raise
    _idle.append(worker)
    if isinstance(answer, Exception):
        raise answer
    return answer


def _worker() -> subprocess.Popen[bytes]:
    with contextlib.suppress(IndexError):
        while (worker := _idle.pop()).poll() is not None:
            _dismiss(worker)
        return worker
    pipes = subprocess.PIPE
    command, root = [sys.executable, "-m", "core.system.isolation_worker"], Path(__file__).parents[2]
    # Each of BLAS's threads reserves memory, which would count against the cap.
    settings = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    start = partial(
        subprocess.Popen, command, stdin=pipes, stdout=pipes, stderr=subprocess.DEVNULL, cwd=root, env=settings
    )
    return cast("subprocess.Popen[bytes]", _spawner().submit(start).result())


def _dismiss(worker: subprocess.Popen[bytes]) -> None:
    with contextlib.suppress(OSError), worker:
        worker.kill()


@atexit.register
def _dismiss_all() -> None:
    while _idle:
        _dismiss(_idle.pop())

"""One thread budget for numba, torch and ONNX Runtime, and the pool that runs kernels."""

import contextlib
import inspect
import os
import zlib
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, cast

import joblib
import numba
from numba.core.caching import FunctionCache
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher
from numba.core.runtime import rtsys
from numba.extending import is_jitted

from core.system import cancellation, compiling

P = ParamSpec("P")
T = TypeVar("T")
R = TypeVar("R")

# Without nnan and ninf, so that kernels can still reject a non-finite number.
_FAST_MATH = {"nsz", "arcp", "contract", "afn", "reassoc"}
_SETTINGS = {"fastmath": _FAST_MATH, "error_model": "numpy", "no_cfunc_wrapper": True}

compiling.watch()


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile a function that releases the GIL, and keep the machine code on disk."""
    # Numba notices edits to a kernel's own file alone. Its name picks the cache entry, so the
    # files of the helpers that are compiled into it go in the name.
    helpers = {inspect.getfile(value.py_func) for value in function.__globals__.values() if is_jitted(value)}
    function.__qualname__ += f"_{zlib.crc32(b''.join(Path(file).read_bytes() for file in sorted(helpers))):x}"
    compiled = numba.njit(nogil=True, **_SETTINGS)(function)
    # Where no folder can be written to, each process compiles for itself.
    with contextlib.suppress(RuntimeError):
        compiled._cache = _Cache(function)
    return cast("Callable[P, R]", compiled)


class _Cache(FunctionCache):  # type: ignore[misc]
    """Numba's own first imports all that its compiler needs, which is a fifth of a command's time."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def inline(function: Callable[P, R]) -> Callable[P, R]:
    """Compile a helper into the kernels that call it."""
    return _helper(function, forceinline=True)


def borrowing(function: Callable[P, R]) -> Callable[P, R]:
    """A helper that makes and returns no array, and so can skip numba's atomic reference counts."""
    return _helper(function, _nrt=False)


class _Helper(CPUDispatcher):  # type: ignore[misc]
    """It has no wrapper for Python, which would take a quarter of the compiler's time. Python runs its source."""

    def __call__(self, *arguments: Any) -> Any:
        return self.py_func(*arguments)


def _helper(function: Callable[P, R], **settings: bool) -> Callable[P, R]:
    options = {"nopython": True, "no_cpython_wrapper": True, **_SETTINGS, **settings}
    return cast("Callable[P, R]", _Helper(function, targetoptions=options))


@cache
def budget() -> int:
    """The cores this process may use, after affinity and container quotas."""
    return int(joblib.cpu_count())


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(budget(), thread_name_prefix="limner")


if hasattr(os, "register_at_fork"):
    # A forked child inherits the pool but none of its threads.
    os.register_at_fork(after_in_child=_pool.cache_clear)
    # It would also wait for ever on a compiler that another job was using.
    _release = global_compiler_lock.release
    os.register_at_fork(before=global_compiler_lock.acquire, after_in_parent=_release, after_in_child=_release)


def parallel_map(function: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """`map` on as many threads as the budget allows, the caller's among them. A cancelled job ends between items."""
    waiting, results, token = deque(enumerate(items)), {}, cancellation.current()

    def work() -> None:
        with token.scope():
            while True:
                token.check()
                try:
                    index, item = waiting.popleft()
                except IndexError:
                    return
                results[index] = function(item)

    helpers = [_pool().submit(work) for _ in range(min(budget(), len(waiting)) - 1)]
    try:
        work()
    finally:
        waiting.clear()
        # A helper that never got a thread is not waited for, so no job stands behind another's work.
        for helper in helpers:
            if not helper.cancel():
                helper.result()
    return [results[index] for index in range(len(results))]


def side_by_side(function: Callable[[T], R], items: Iterable[T], lanes: int) -> Generator[Callable[[], R]]:
    """Whole jobs, so many at a time, which fills the cores that each leaves idle. In order, what gives each result.

    Closing it cancels those that are still running.
    """
    if lanes < 2:
        yield from (partial(function, item) for item in items)
        return
    token, started = cancellation.Token(), deque[Future[R]]()

    def job(item: T) -> R:
        with token.scope():
            token.check()
            return function(item)

    with ThreadPoolExecutor(lanes) as pool:
        try:
            for item in items:
                started.append(pool.submit(job, item))
                if len(started) > lanes:
                    yield started.popleft().result
            while started:
                yield started.popleft().result
        finally:
            token.cancel()


def in_shares(function: Callable[..., R], *arguments: Any) -> list[R]:
    """Call `function(share, shares, *arguments)` once a core. Each call does its own share of the work."""
    return parallel_map(lambda share: function(share, budget(), *arguments), range(budget()))

"""One thread budget for numba, torch and ONNX Runtime, and the pool that runs kernels."""

import inspect
import os
import zlib
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, cast

import joblib
import numba
from numba.extending import is_jitted

P = ParamSpec("P")
T = TypeVar("T")
R = TypeVar("R")

# Without nnan and ninf, so that kernels can still reject a non-finite number.
_FAST_MATH = {"nsz", "arcp", "contract", "afn", "reassoc"}


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile a function that releases the GIL, and keep the machine code on disk."""
    # Numba notices edits to a kernel's own file alone. Its name picks the cache entry, so the
    # files of the helpers that are compiled into it go in the name.
    helpers = {inspect.getfile(value.py_func) for value in function.__globals__.values() if is_jitted(value)}
    function.__qualname__ += f"_{zlib.crc32(b''.join(Path(file).read_bytes() for file in sorted(helpers))):x}"
    compiler = numba.njit(cache=True, nogil=True, fastmath=_FAST_MATH, error_model="numpy")
    return cast("Callable[P, R]", compiler(function))


def inline(function: Callable[P, R]) -> Callable[P, R]:
    """Compile a helper into the kernels that call it."""
    compiler = numba.njit(fastmath=_FAST_MATH, error_model="numpy", forceinline=True)
    return cast("Callable[P, R]", compiler(function))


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


def parallel_map(function: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """`map` on the shared pool. `function` must not call this module's pool itself."""
    return list(_pool().map(function, items))


def in_shares(function: Callable[..., R], *arguments: Any) -> list[R]:
    """Call `function(share, shares, *arguments)` once a core. Each call takes every `shares`-th item."""
    shares = budget()
    others = [_pool().submit(function, share, shares, *arguments) for share in range(1, shares)]
    return [function(0, shares, *arguments), *(other.result() for other in others)]

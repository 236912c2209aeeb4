"""What glibc's allocator is asked to do. With any other C library, nothing."""

import ctypes
import platform
from functools import cache

_TOP_PAD, _MMAP_THRESHOLD, _ARENA_MAX = -2, -3, -8


@cache
def _glibc() -> ctypes.CDLL | None:
    return ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


@cache
def reuse_pages() -> None:
    """Keep freed arrays for the next ones. Paging them back in takes a quarter of a step of CLIP or the rasterizer."""
    if libc := _glibc():
        libc.mallopt(_TOP_PAD, 64 << 20)
        libc.mallopt(_MMAP_THRESHOLD, 16 << 20)


def share_one_heap() -> None:
    """Call before threads start. A server's jobs hop between threads, and each one's heap would grow to their peak."""
    if libc := _glibc():
        libc.mallopt(_ARENA_MAX, 1)


def give_back() -> None:
    """Return the pages that are free now to the system."""
    if libc := _glibc():
        libc.malloc_trim(0)

"""Where GPUs are lent by the second, as on ZeroGPU, a tool asks for one only around the work that needs it."""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

T = TypeVar("T")
Lender = Callable[[Callable[[], Iterator[Any]], float], Iterator[Any]]

_lenders: list[Lender] = []


def lend_through(lender: Lender) -> None:
    """From now on, for the whole process."""
    _lenders[:] = [lender]


def on_gpu(work: Callable[[], Iterator[T]], seconds: float) -> Iterator[T]:
    """What `work` yields. It may run in a forked process, so it and its items must pickle."""
    return _lenders[0](work, seconds) if _lenders else work()

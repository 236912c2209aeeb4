"""Lends ZeroGPU's GPU to the tools that ask for one."""

import contextlib
import os
from collections.abc import Callable, Generator, Iterator
from typing import Any

from core.errors import LimnerError
from core.models import lease

ON_ZERO_GPU = os.environ.get("SPACES_ZERO_GPU", "").lower() in ("1", "t", "true")

Work = Callable[[], Iterator[Any]]


def install() -> None:
    """ZeroGPU must have seen its function before the server starts."""
    import gradio as gr
    import spaces
    from fastapi import Request

    # `spaces` unwraps every request as if it were Gradio's own, but the page's server function gets a bare one.
    Request.request = property(lambda self: self)  # type: ignore[attr-defined]
    leased = spaces.GPU(duration=lambda work, seconds: seconds)(_in_worker)

    def lender(work: Work, seconds: float) -> Iterator[Any]:
        try:
            with contextlib.closing(leased(work, seconds)) as items:
                for item in items:
                    if isinstance(item, LimnerError):
                        raise item
                    yield item
        except gr.Error as refusal:
            raise LimnerError(refusal.message) from None

    lease.lend_through(lender)


def _in_worker(work: Work, _seconds: float) -> Generator[Any, None, None]:
    try:
        yield from work()
    except LimnerError as error:
        # Of an exception, ZeroGPU passes on only the name of its class.
        yield error

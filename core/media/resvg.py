"""Draws SVG with resvg, in processes of its own.

resvg holds the GIL and cannot be interrupted, and a few lines of filters can keep it busy for hours. In this process
it would freeze every visitor's page, and take the server with it when it ran out of memory.
"""

import atexit
import contextlib
import io
import os
import pickle
import subprocess
import sys
from collections import deque
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from core.arrays import Pixels
from core.errors import LimnerError
from core.media import limits
from core.media.fonts import font_options

_idle: deque[subprocess.Popen[bytes]] = deque()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)


def svg_png(markup: str, size: tuple[int, int], has_text: bool = False) -> bytes:
    """The markup must be ours, or a `SvgDocument`'s: resvg opens the files that it links."""
    fonts = font_options() if has_text else {"skip_system_fonts": True}
    settings = {"width": size[0], "height": size[1], "dpi": 96, "languages": ["en"], **fonts}
    seconds = limits.DRAWING_SECONDS + limits.DRAWING_SECONDS_PER_PIXEL * size[0] * size[1]
    try:
        answer = _ask(seconds, markup, settings)
    except (EOFError, OSError, pickle.UnpicklingError):
        raise LimnerError("the SVG takes too much time or memory to draw; simplify its filters and patterns") from None
    if isinstance(answer, str):
        raise LimnerError(f"the SVG cannot be drawn ({answer}); save it again as plain SVG")
    return answer


def svg_pixels(markup: str, size: tuple[int, int], has_text: bool = False) -> Pixels:
    """`svg_png` as straight RGBA."""
    return np.asarray(Image.open(io.BytesIO(svg_png(markup, size, has_text))).convert("RGBA"))


def _ask(*request: Any) -> bytes | str:
    worker = _worker()
    assert worker.stdin and worker.stdout
    try:
        pickle.dump(request, worker.stdin)
        worker.stdin.flush()
        answer: bytes | str = pickle.load(worker.stdout)
    except BaseException:
        _dismiss(worker)
        raise
    _idle.append(worker)
    return answer


def _worker() -> subprocess.Popen[bytes]:
    with contextlib.suppress(IndexError):
        while (worker := _idle.pop()).poll() is not None:
            _dismiss(worker)
        return worker
    # -P keeps the modules beside the script from hiding the library's.
    command = [sys.executable, "-P", str(Path(__file__).with_name("resvg_worker.py")), str(limits.DRAWING_BYTES)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)


def _dismiss(worker: subprocess.Popen[bytes]) -> None:
    with contextlib.suppress(OSError), worker:
        worker.kill()


@atexit.register
def _dismiss_all() -> None:
    while _idle:
        _dismiss(_idle.pop())

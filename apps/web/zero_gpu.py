"""Runs a job where it belongs: here, or on ZeroGPU in a forked worker, from which only plain data can return."""

import contextlib
import os
from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, Generic, TypeVar

from apps.web.jobs import paced
from core.catalog import TOOLS
from core.errors import LimnerError
from core.media.encode import writable
from core.tool import Frames, Preview, Result, Tool

T = TypeVar("T")
_Settled = Generator[Preview | Result | LimnerError, None, None]

ON_ZERO_GPU = os.environ.get("SPACES_ZERO_GPU", "").lower() in ("1", "t", "true")
_LEASE_SECONDS = 90


@dataclass(frozen=True)
class _Ready(Generic[T]):
    """Stands for a function whose answer is known. Unlike a closure, it can be pickled."""

    answer: T

    def __call__(self) -> T:
        return self.answer


def frames_of(
    tool: Tool, image: Path, values: Mapping[str, Any], watch: Callable[[Frames], Frames] = lambda frames: frames
) -> Frames:
    """The frames that are worth sending. `watch` sees them before they are thinned out, and may end the job."""
    if ON_ZERO_GPU and tool.pace == "slow":
        # Bad options are refused before they cost the visitor any GPU time.
        tool.validate(values)
        return watch(_raising(on_gpu()(tool.name, image, dict(values))))
    return paced(watch(tool.run(image, values)))


@cache
def on_gpu() -> Callable[[str, Path, dict[str, Any]], _Settled]:
    """`settled_frames` under ZeroGPU, which must have seen it before the server starts."""
    import spaces

    decorated: Callable[..., _Settled] = spaces.GPU(duration=_LEASE_SECONDS)(settled_frames)
    return decorated


def settled_frames(name: str, image: Path, values: dict[str, Any]) -> _Settled:
    """A tool's frames with their pictures drawn and their files encoded. A stopped job keeps its first format."""
    tool = next(tool for tool in TOOLS if tool.name == name)
    try:
        for frame in paced(tool.run(image, values)):
            if isinstance(frame, Result):
                yield _settled(frame, list(filter(writable, frame.encoders)))
            else:
                so_far = frame.so_far and _Ready(_settled(frame.so_far(), tool.formats[:1]))
                yield replace(frame, view=frame.view and _Ready(frame.view()), so_far=so_far)
    except LimnerError as error:
        # Of an exception, ZeroGPU passes on only the name of its class.
        yield error


def _raising(frames: _Settled) -> Frames:
    with contextlib.closing(frames):
        for frame in frames:
            if isinstance(frame, LimnerError):
                raise frame
            yield frame


def _settled(result: Result, formats: Sequence[str]) -> Result:
    return Result({name: _Ready(result.encoders[name]()) for name in formats}, result.summary, _Ready(result.view()))

"""What the page and the API share: queues, pacing of previews, and files that leave the server."""

import contextlib
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import gradio as gr

from core.errors import LimnerError
from core.media import encode
from core.system.arrays import Pixels
from core.tool import Frames, Result, Tool

_PREVIEW_INTERVAL = 0.7


def queue_of(tool: Tool) -> dict[str, Any]:
    """Arguments for a Gradio event. Each queue runs one job at a time, since one job already uses every core."""
    return {"concurrency_id": tool.pace, "concurrency_limit": 1}


def paced(frames: Frames) -> Frames:
    """The result, the milestones, each stage's first picture, and one or two previews a second of the rest."""
    shown, showing = 0.0, None
    with contextlib.closing(frames):
        for frame in frames:
            if isinstance(frame, Result):
                yield frame
                continue
            kind = frame.stage, frame.view is None
            if frame.milestone or kind != showing or time.monotonic() - shown >= _PREVIEW_INTERVAL:
                shown, showing = time.monotonic(), kind
                yield frame


class Outbox:
    """A job's files. Gradio copies each into its own cache as it is sent, so they need outlive only the yield."""

    def __init__(self, folder: Path, stem: str) -> None:
        self._folder, self._stem = folder, stem

    def picture(self, pixels: Pixels, name: str) -> str:
        """A PNG."""
        return self.put(f"{name}.png", encode.png(pixels))

    def preview(self, pixels: Pixels) -> str:
        """A JPEG, which is a tenth of the size, unless the picture has transparency."""
        if pixels.shape[2] == 4 and pixels[..., 3].min() < 250:
            return self.picture(pixels, "limner-preview")
        return self.put("limner-preview.jpg", encode.jpeg(pixels))

    def files(self, result: Result, formats: Sequence[str]) -> Iterator[tuple[str, str]]:
        """The result in each format, named after the input."""
        for name in formats:
            yield name, self.put(f"{self._stem}.{name}", result.encoders[name]())

    def put(self, name: str, content: bytes) -> str:
        """Any file."""
        (self._folder / name).parent.mkdir(exist_ok=True)
        (self._folder / name).write_bytes(content)
        return str(self._folder / name)


@contextlib.contextmanager
def outbox(stem: str) -> Iterator[Outbox]:
    """A folder that lasts as long as the job. Results in it are named `stem`."""
    with tempfile.TemporaryDirectory(prefix="limner-") as folder:
        yield Outbox(Path(folder), stem)


def uploaded(path: Any) -> Path:
    """A path that a client names, once it is known to be an upload and not one of the server's own files."""
    file = Path(str(path).replace("\0", "")).resolve()
    if not file.is_relative_to(Path(gr.utils.get_upload_folder()).resolve()):
        raise LimnerError("that file was not uploaded; send pictures with handle_file(...)")
    return file

"""A named input that has not been decoded: on disk, in an archive or in memory."""

import io
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from core.errors import LimnerError
from core.media import limits
from core.media.folders import HEAD_BYTES, head_of
from core.media.formats.bitmap import settled
from core.media.formats.colour import samples_as_bytes
from core.tool import Result


@dataclass(frozen=True)
class File:
    """`name` is printable, and has no folder."""

    name: str
    read: Callable[[], bytes]
    path: Path | None = None

    @classmethod
    def at(cls, path: Path) -> "File":
        """Nothing is read yet, unless it is a pipe, which can be read only once."""
        if path.is_fifo():
            return cls.holding(path.name, _read(path))
        return cls(printable(path.name), partial(_read, path.absolute()), path.absolute())

    @classmethod
    def holding(cls, name: str, content: bytes) -> "File":
        """Bytes under a name."""
        return cls(printable(name), partial(_within_limit, content))

    @property
    def stem(self) -> str:
        """The name without its extension."""
        return Path(self.name).stem

    def head(self) -> bytes:
        """Its first bytes, or none if it cannot be read."""
        try:
            return head_of(self.path) if self.path else self.read()[:HEAD_BYTES]
        except LimnerError:
            return b""


def file_of(source: Any, name: str = "image") -> File:
    """From a path, bytes, a PIL picture, an array, or another tool's result."""
    if isinstance(source, File):
        return source
    if isinstance(source, str | os.PathLike):
        return File.at(Path(source))
    if isinstance(source, bytes | bytearray | memoryview):
        return File.holding(name, bytes(source))
    if isinstance(source, Result):
        kind = "svg" if "svg" in source.encoders else "png"
        return File.holding(f"{name}.{kind}", source.encode(kind))
    image = _from_array(source, name) if isinstance(source, np.ndarray) else source
    if not isinstance(image, Image.Image):
        raise LimnerError(f"{name}: give a path, bytes, a PIL picture or an array, not {type(source).__name__}")
    limits.check_pixels(*image.size)
    rgba = settled(image.copy())
    rgba.save(
        buffer := io.BytesIO(), "PNG", compress_level=1, **{"dpi": rgba.info["dpi"]} if "dpi" in rgba.info else {}
    )
    return File(f"{name}.png", buffer.getvalue)


def _from_array(array: Any, name: str) -> Image.Image:
    """Integers are 8-bit unless they are `uint16`, and floats run from 0 to 1."""
    channels = 1 if array.ndim == 2 else array.shape[2] if array.ndim == 3 else 0
    if not (1 <= channels <= 4 and array.size and array.dtype.kind in "biuf"):
        raise LimnerError(f"{name}: an array must be (height, width), or have 1 to 4 channels last, not {array.shape}")
    bits, array = (
        {"bool": 1, "uint16": 16}.get(array.dtype.name, 8),
        array[..., 0] if array.shape[2:] == (1,) else array,
    )
    top = 1.001 if array.dtype.kind == "f" else 2**bits - 1
    if not -0.001 <= array.min() <= array.max() <= top:
        raise LimnerError(f"{name}: an array of {array.dtype} must run from 0 to {int(top)}; scale it")
    return Image.fromarray(samples_as_bytes(array, bits).astype(np.uint8))


def printable(text: str) -> str:
    """A user's text without the characters that a line of output or an XML file cannot hold."""
    return "".join(filter(str.isprintable, text))


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return _within_limit(file.read(limits.FILE_BYTES + 1))
    except OSError as error:
        raise LimnerError(f"cannot be read ({error.strerror}); check the path") from None


def _within_limit(content: bytes) -> bytes:
    if len(content) > limits.FILE_BYTES:
        raise LimnerError(f"the file is over the limit of {limits.FILE_BYTES // 10**6} MB; save it smaller")
    return content

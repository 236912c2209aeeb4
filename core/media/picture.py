"""The one reader: any picture or SVG, from a file, within the limits."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from core.arrays import Floats, Pixels
from core.errors import LimnerError
from core.media import bitmap, limits
from core.media.pixels import premultiplied
from core.media.svg_document import SvgDocument


@dataclass(frozen=True)
class Picture:
    """A decoded input. `name` is the file's, for messages."""

    name: str
    source: Image.Image | SvgDocument
    """RGBA pixels, or an SVG that is safe to draw."""

    @property
    def size(self) -> tuple[int, int]:
        """Width and height in pixels."""
        return self.source.size

    def pixels(self, size: tuple[int, int] | None = None) -> Pixels:
        """Straight RGBA at `size`, or at its own. An SVG is drawn at that size, so it stays crisp."""
        size = size or self.size
        if isinstance(self.source, SvgDocument):
            return self.source.render(size)
        # Lanczos would ring around the hard edges of a picture that is being enlarged.
        method = Image.Resampling.LANCZOS if size[0] < self.size[0] else Image.Resampling.BICUBIC
        return np.asarray(self.source.resize(size, method, reducing_gap=2.0))

    def floats(self, size: tuple[int, int] | None = None) -> Floats:
        """Premultiplied RGBA from 0 to 1."""
        return premultiplied(self.pixels(size))

    def selection(self, target: "Picture", size: tuple[int, int]) -> Floats:
        """This picture as a mask over `target`, at `size`: 1 where it is white, 0 where black or clear."""
        (width, height), (target_width, target_height) = self.size, target.size
        if abs(width * target_height - height * target_width) > 0.01 * width * target_height + max(target.size):
            raise LimnerError(
                f"{self.name}: the mask is {width} x {height} but the picture is {target_width} x {target_height}; "
                "give a mask of the picture's size"
            )
        mask = self.floats(size)[..., :3].max(axis=-1)
        if not (mask > 0.5).any():
            raise LimnerError(f"{self.name}: the mask is empty; paint white where it should select")
        return np.asarray(mask)


def read_picture(path: Path) -> Picture:
    """Read a file, whatever its extension says. Errors begin with its name."""
    name = printable(path.name)
    try:
        with path.open("rb") as file:
            return Picture(name, _decode(file.read(limits.FILE_BYTES + 1)))
    except OSError as error:
        raise LimnerError(f"{name}: cannot be read ({error.strerror}); check the path") from None
    except LimnerError as error:
        raise LimnerError(f"{name}: {error}") from None


def read_pictures(source: Path | Sequence[Path]) -> list[Picture]:
    """Read some files, or those in a folder that are named as pictures."""
    if isinstance(source, Path):
        if not source.is_dir():
            raise LimnerError(f"{source}: no such folder; check the path")
        suffixes = {*bitmap.suffixes(), ".svg", ".svgz"}
        files = [file for file in sorted(source.iterdir()) if file.suffix.lower() in suffixes and file.name[0] != "."]
        if not files:
            raise LimnerError(f"{source}: the folder holds no pictures; put SVG or PNG files in it")
        source = files
    return [read_picture(file) for file in source]


def printable(text: str) -> str:
    """A user's text without the characters that a line of output or an XML file cannot hold."""
    return "".join(filter(str.isprintable, text))


def _decode(content: bytes) -> Image.Image | SvgDocument:
    if not content:
        raise LimnerError("the file is empty; choose a picture or an SVG")
    if len(content) > limits.FILE_BYTES:
        raise LimnerError(f"the file is over the limit of {limits.FILE_BYTES // 10**6} MB; save it smaller")
    image = bitmap.identify(content)
    return SvgDocument.parse(content) if image is None else bitmap.decode(image)

"""The one reader: any picture or SVG, from a file, within the limits."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from core.errors import LimnerError, about
from core.media import bitmap, limits
from core.media.pixels import paper_rgb, premultiplied
from core.media.svg_document import SvgDocument
from core.system.arrays import Floats, Pixels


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

    @property
    def is_vector(self) -> bool:
        """Whether it gains detail when it is drawn larger."""
        return isinstance(self.source, SvgDocument)

    @property
    def dpi(self) -> float | None:
        """The resolution that the file states."""
        stated = 0 if isinstance(self.source, SvgDocument) else float(self.source.info.get("dpi", (0,))[0])
        return round(stated, 1) if 10 < stated < 10_000 else None

    def pixels(self, size: tuple[int, int] | None = None) -> Pixels:
        """Straight RGBA at `size`, or at its own. An SVG is drawn at that size, so it stays crisp."""
        size = size or self.size
        if isinstance(self.source, SvgDocument):
            with about(self.name):
                return self.source.render(size)
        # Lanczos would ring around the hard edges of a picture that is being enlarged.
        method = Image.Resampling.LANCZOS if size[0] < self.size[0] else Image.Resampling.BICUBIC
        return np.asarray(self.source.resize(size, method, reducing_gap=2.0))

    def floats(self, size: tuple[int, int] | None = None) -> Floats:
        """Premultiplied RGBA from 0 to 1."""
        return premultiplied(self.pixels(size))

    def on_paper(self, size: tuple[int, int] | None = None) -> Pixels:
        """RGB, with white paper behind whatever is transparent."""
        return paper_rgb(self.pixels(size))

    def marks(self, target: "Picture", size: tuple[int, int]) -> Pixels:
        """This picture as hints over `target`, at `size`: RGBA that is opaque where there is a mark."""
        self._check_covers(target, "layer of hints")
        pixels = self.pixels()
        marked = pixels[..., 3] >= max(1, pixels[..., 3].max() // 2)
        if marked.all():
            raise LimnerError(f"{self.name}: the hints have no transparency; save the marks alone, on a clear layer")
        # Any blending would invent colours, and could lose a mark of one pixel.
        if size[0] >= self.size[0]:
            whole = np.dstack([pixels[..., :3], marked * np.uint8(255)])
            return np.asarray(Image.fromarray(whole).resize(size, Image.Resampling.NEAREST))
        (rows, columns), small = np.nonzero(marked), np.zeros((size[1], size[0], 4), np.uint8)
        places = rows * size[1] // self.size[1], columns * size[0] // self.size[0]
        small[places] = pixels[rows, columns] | np.array([0, 0, 0, 255], np.uint8)
        return small

    def selection(self, target: "Picture", size: tuple[int, int]) -> Floats:
        """This picture as a mask over `target`, at `size`: 1 where it is white, 0 where black or clear."""
        self._check_covers(target, "mask")
        pixels = self.pixels(size)
        mask = pixels[..., :3].max(axis=-1) / np.float32(255**2) * pixels[..., 3]
        if not (mask > 0.5).any():
            raise LimnerError(f"{self.name}: the mask is empty; paint white where it should select")
        return np.asarray(mask)

    def _check_covers(self, target: "Picture", role: str) -> None:
        (width, height), (target_width, target_height) = self.size, target.size
        if abs(width * target_height - height * target_width) > 0.01 * width * target_height + max(target.size):
            raise LimnerError(
                f"{self.name}: the {role} is {width} x {height} but the picture is {target_width} x {target_height}; "
                f"give a {role} of the picture's size"
            )


def read_picture(path: Path) -> Picture:
    """Read a file, whatever its extension says. Errors begin with its name."""
    name = printable(path.name)
    try:
        with path.open("rb") as file, about(name):
            return Picture(name, _decode(file.read(limits.FILE_BYTES + 1)))
    except OSError as error:
        raise LimnerError(f"{name}: cannot be read ({error.strerror}); check the path") from None


def read_pictures(source: Path | Sequence[Path]) -> list[Picture]:
    """Read some files, or those in a folder that are named as pictures."""
    if isinstance(source, Path):
        if not source.is_dir():
            raise LimnerError(f"{source}: no such folder; check the path")
        files = [file for file in sorted(source.iterdir()) if is_picture_name(file.name)]
        if not files:
            raise LimnerError(f"{source}: the folder holds no pictures; put SVG or PNG files in it")
        source = files
    return [read_picture(file) for file in source]


def is_picture_name(name: str) -> bool:
    """Whether a file in a folder or a book should be taken for a picture."""
    return not name.startswith(".") and Path(name).suffix.lower() in {*bitmap.suffixes(), ".svg", ".svgz"}


def page_order(name: str) -> list[str]:
    """A sort key that puts page 2 before page 10."""
    return [part.zfill(20) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", name.casefold()))]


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

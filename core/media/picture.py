"""The one reader: any picture, PDF or SVG, from a file, within the limits."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from lxml import etree
from PIL import Image

from core.errors import LimnerError, about
from core.media import archive, limits
from core.media.canvas import Canvas, Size
from core.media.file import File
from core.media.folders import files_in, is_picture
from core.media.formats import bitmap, ora, pdf
from core.media.pixels import fitted, paper_rgb, premultiplied
from core.media.svg.document import SvgDocument
from core.system import cancellation
from core.system.arrays import Floats, Pixels

_REDUCED_SIDE = 512
_BYTES_PER_SVG_BYTE = 8


@dataclass(frozen=True)
class Reduced:
    """One of many large pictures. A small copy is kept, and the file is decoded again when more is asked for."""

    small: Image.Image
    canvas: Canvas
    file: File


@dataclass(frozen=True)
class Picture:
    """A decoded input. `name` is the file's, for messages."""

    name: str
    source: Image.Image | SvgDocument | Reduced
    """RGBA pixels, or an SVG that is safe to draw."""

    @property
    def canvas(self) -> Canvas:
        """Its size in pixels and on paper."""
        if isinstance(self.source, Image.Image):
            return Canvas.of_bitmap(self.source.size, self.source.info.get("dpi"))
        return self.source.canvas

    @property
    def size(self) -> Size:
        """Width and height in whole pixels."""
        return self.canvas.size

    @property
    def is_vector(self) -> bool:
        """Whether it gains detail when it is drawn larger."""
        return isinstance(self.source, SvgDocument)

    @property
    def frames(self) -> int:
        """How many pages or frames its file holds. This is the first."""
        return self.source.info.get("frames", 1) if isinstance(self.source, Image.Image) else 1

    def digest(self) -> bytes:
        """The same for the same picture."""
        source = self.source
        content = (
            source.file.read()
            if isinstance(source, Reduced)
            else source.tobytes()
            if isinstance(source, Image.Image)
            else etree.tostring(source.root)
        )
        return hashlib.sha256(content).digest() + str(self.size).encode()

    def pixels(self, size: Size | None = None) -> Pixels:
        """Straight RGBA at `size`, or at its own. An SVG is drawn at that size, so it stays crisp."""
        size, source = size or self.size, self.source
        if isinstance(source, SvgDocument):
            with about(self.name):
                return source.render(size)
        if isinstance(source, Reduced):
            enough = max(size) <= _REDUCED_SIDE
            return (replace(self, source=source.small) if enough else read_picture(source.file)).pixels(size)
        # Lanczos would ring around the hard edges of a picture that is being enlarged.
        method = Image.Resampling.LANCZOS if size[0] < self.size[0] else Image.Resampling.BICUBIC
        return np.asarray(source if size == source.size else source.resize(size, method, reducing_gap=2.0))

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
        return resized_marks(np.dstack([pixels[..., :3], marked * np.uint8(255)]), size)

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


def resized_marks(marks: Pixels, size: Size) -> Pixels:
    """Hints at another size. Any blending would invent colours, and could lose a mark of one pixel."""
    height, width = marks.shape[:2]
    if size == (width, height):
        return marks
    if size[0] >= width:
        return np.asarray(Image.fromarray(marks).resize(size, Image.Resampling.NEAREST))
    (rows, columns), small = np.nonzero(marks[..., 3]), np.zeros((size[1], size[0], 4), np.uint8)
    small[rows * size[1] // height, columns * size[0] // width] = marks[rows, columns]
    return small


def read_picture(file: File | Path) -> Picture:
    """Read a file, whatever its extension says. Errors begin with its name."""
    file = File.at(file) if isinstance(file, Path) else file
    with about(file.name):
        if not (content := file.read()):
            raise LimnerError("the file is empty; choose a picture or an SVG")
        decode = {pdf.SIGNATURE[:4]: pdf.decode, archive.SIGNATURE: ora.decode}.get(content[:4], bitmap.decode)
        image = decode(content)  # type: ignore[operator]
        return Picture(file.name, SvgDocument.parse(content) if image is None else image)


def pictures_in(folder: Path) -> list[Path]:
    """The pictures that lie in the folder itself."""
    if not folder.is_dir():
        raise LimnerError(f"{folder}: no such folder; check the path")
    if not (files := sorted(file for file in files_in(folder) if file.parent == folder and is_picture(file))):
        raise LimnerError(f"{folder}: the folder holds no pictures; put SVG or PNG files in it")
    return files


def read_pictures(files: Path | Iterable[File]) -> list[Picture]:
    """Some files, or a folder's pictures."""
    return Reader().read_many(map(File.at, pictures_in(files)) if isinstance(files, Path) else files)


class Reader:
    """Reads all of one job's inputs, within one bound on their memory."""

    def __init__(self) -> None:
        self._files = self._bytes = 0

    def read(self, file: File) -> Picture:
        """One picture."""
        return self._counted(read_picture(file))

    def read_many(self, files: Iterable[File]) -> list[Picture]:
        """Of each large one, only a small copy stays in memory."""
        return [self._counted(_reduced(read_picture(file), file)) for file in files]

    def _counted(self, picture: Picture) -> Picture:
        cancellation.current().check()
        source = picture.source.small if isinstance(picture.source, Reduced) else picture.source
        self._files += 1
        if isinstance(source, SvgDocument):
            self._bytes += _BYTES_PER_SVG_BYTE * len(etree.tostring(source.root))
        else:
            self._bytes += 4 * source.width * source.height
        if self._files > limits.JOB_FILES or self._bytes > limits.JOB_BYTES:
            limit = f"{limits.JOB_FILES} files or {limits.JOB_BYTES / 10**9:g} GB in memory"
            raise LimnerError(f"{picture.name}: with this, the inputs pass the limit of {limit}; give fewer")
        return picture


def _reduced(picture: Picture, file: File) -> Picture:
    if picture.is_vector or max(picture.size) <= _REDUCED_SIDE:
        return picture
    small = Image.fromarray(picture.pixels(fitted(*picture.size, _REDUCED_SIDE)))
    return replace(picture, source=Reduced(small, picture.canvas, file))

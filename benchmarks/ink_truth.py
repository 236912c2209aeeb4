"""Flat vector art drawn as pixels, with the original kept to judge a trace by."""

import io
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from fontTools.pens.svgPathPen import SVGPathPen
from fontTools.ttLib import TTFont
from PIL import Image
from scipy.optimize import linear_sum_assignment
from skimage.color import deltaE_ciede2000, rgb2lab

from benchmarks.common import drawn
from core.media.picture import Picture
from core.media.pixels import fitted, on_white, premultiplied, psnr, to_bytes
from core.media.svg.document import SvgDocument
from core.system.arrays import Floats, Pixels
from core.vector.scene import Shape
from core.vector.vectorize import read_parts

SIDES = 128, 200, 256, 384, 512
ZOOM, JPEG_QUALITY = 4, 80
_MOST_INKS = 16
_NOT_FLAT = re.compile(rb"url\(|<image|<text")
_FONTS = (
    *("DejaVuSans-Bold", "DejaVuSerif", "DejaVuSansMono", "LiberationSans-Regular", "LiberationSerif-BoldItalic"),
    *("C059-Roman", "LiberationMono-Bold", "URWGothic-Book", "URWBookman-Demi", "P052-Italic"),
    *("NimbusSansNarrow-Bold", "Z003-MediumItalic"),
)
_WORDS = "Harbor & Sons", "Quay 47", "Wax jig", "MOKA Zest", "Vinyl 1986"


@dataclass(frozen=True)
class Case:
    """An original, and the pixels that a tracer gets of it."""

    group: str
    name: str
    svg: bytes
    side: int
    jpeg: bool

    @cached_property
    def size(self) -> tuple[int, int]:
        """Of the pixels."""
        return fitted(*self._document.size, self.side)

    @cached_property
    def _document(self) -> SvgDocument:
        return SvgDocument.parse(self.svg)

    @cached_property
    def _large(self) -> Pixels:
        return self._document.render((ZOOM * self.size[0], ZOOM * self.size[1]))

    @cached_property
    def picture(self) -> Picture:
        """A PNG keeps what is clear. A JPEG lies on white."""
        pixels = self._document.render(self.size)
        if not self.jpeg:
            return Picture(self.name, Image.fromarray(pixels))
        Image.fromarray(to_bytes(on_white(premultiplied(pixels)))).save(
            file := io.BytesIO(), "JPEG", quality=JPEG_QUALITY
        )
        return Picture(self.name, Image.open(file).convert("RGBA"))

    @cached_property
    def inks(self) -> Floats:
        """Each colour that fills a pixel's worth of the original somewhere, in RGB on white."""
        pixels = self._large
        even = cv2.morphologyEx(pixels, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)).max(-1) == 0
        colours, counts = np.unique(
            pixels[even & (self.jpeg | (pixels[..., 3] > 0))].view(np.uint32), return_counts=True
        )
        levels = to_bytes(on_white(premultiplied(colours[counts >= ZOOM**2].view(np.uint8).reshape(1, -1, 4))))
        return np.unique(levels[0], axis=0) / 255

    @cached_property
    def nodes(self) -> int:
        """Of the original."""
        return nodes_of(self.svg)

    def score(self, svg: bytes) -> float:
        """PSNR against the original, at four times the size."""
        return psnr(drawn(svg, self._large.shape[1::-1]), on_white(premultiplied(self._large)))

    def ink_error(self, inks: Floats) -> float:
        """The largest CIEDE2000, when as many of those inks as can be are paired with the original's."""
        gaps = deltaE_ciede2000(*np.broadcast_arrays(rgb2lab(self.inks)[:, None], rgb2lab(inks)[None]))
        return float(gaps[linear_sum_assignment(gaps)].max())


def nodes_of(svg: bytes) -> int:
    """Of its filled outlines, so a stroke counts as the outline that it makes."""
    document = SvgDocument.parse(svg)
    parts = read_parts(document, fitted(*document.size, 1024))
    return sum(len(contour) for part in parts if isinstance(part, Shape) for contour in part.contours)


def cases(data: Path, final: bool) -> Iterator[Case]:
    """Every third file is kept for the final figures. Each has one size, as PNG and as JPEG."""
    groups = {
        "icons": [(path.stem, path.read_bytes()) for path in sorted((data / "motifs").glob("*.svg"))],
        "clip art": [(path.stem, path.read_bytes()) for path in sorted((data / "clipart").glob("*.svg"))],
        "lettering": [(font, _lettering(font, word)) for font, word in zip(_FONTS, itertools.cycle(_WORDS))],
    }
    for group, files in groups.items():
        flat = [(name, svg) for name, svg in files if not _NOT_FLAT.search(svg)]
        for number, (name, svg) in enumerate(flat):
            pair = [Case(group, name, svg, SIDES[number % len(SIDES)], jpeg) for jpeg in (False, True)]
            if (number % 3 == 2) == final and 0 < len(pair[0].inks) <= _MOST_INKS:
                yield from pair


def _lettering(name: str, word: str) -> bytes:
    font = TTFont(next(Path("/usr/share/fonts").rglob(f"{name}.[ot]tf")))
    glyphs, names, em = font.getGlyphSet(), font.getBestCmap(), font["head"].unitsPerEm
    paths, advance = [], 0.2 * em
    for letter in word:
        glyphs[names[ord(letter)]].draw(pen := SVGPathPen(glyphs))
        paths.append(f'<path transform="matrix(1 0 0 -1 {advance} {em})" d="{pen.getCommands()}"/>')
        advance += glyphs[names[ord(letter)]].width
    box = f'width="{advance + 0.2 * em}" height="{1.4 * em}"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {box}><rect {box} fill="#fff"/>{"".join(paths)}</svg>'.encode()

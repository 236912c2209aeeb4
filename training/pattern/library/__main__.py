"""Paints each shape in two colourways, in bands from a pale rim to a deep heart, and writes the SVG files."""

from collections.abc import Iterator

import cv2
import numpy as np
from PIL import ImageColor
from skimage.measure import find_contours

from core.media.canvas import Canvas
from core.pattern.spec import LIBRARY
from core.system.arrays import Floats
from core.vector.scene import Fill, Scene, Shape
from core.vector.svg.write import SvgPart, SvgWriter
from core.vector.trace.fit import fit_loop
from training.pattern.library.pen import CHALK, GOLD, INK, MAIN, SECOND, UNIT, Part
from training.pattern.library.shapes import all_shapes

_INK, _CHALK = "#231c2b", "#fbf4e2"
_PIGMENTS = {
    "azurite": ("#cfe3f2", "#5f9bd1", "#1f4e9a"),
    "malachite": ("#d3ecd2", "#5fb58a", "#17705a"),
    "cinnabar": ("#fbd5b5", "#ee7f4f", "#bc2a24"),
    "rose": ("#fde4e6", "#f097b2", "#b83570"),
    "gold": ("#fdeeb0", "#f2c14a", "#d18f1c"),
}
_COLOURWAYS = {
    "cloud": (("azurite", "malachite"), ("cinnabar", "azurite")),
    "lotus": (("rose", "malachite"), ("azurite", "cinnabar")),
    "leaf": (("malachite", "cinnabar"), ("azurite", "rose")),
    "flame": (("cinnabar", "azurite"), ("azurite", "rose")),
    "jewel": (("azurite", "cinnabar"), ("rose", "malachite")),
    "knot": (("gold", "azurite"), ("cinnabar", "malachite")),
    "rosette": (("cinnabar", "malachite"), ("azurite", "rose")),
    "fret": (("malachite", "cinnabar"), ("gold", "azurite")),
}
_OUTLINE = 1.7
_SIZE = 100


def _bands(part: Part, pigments: dict[str, str]) -> Iterator[tuple[Floats, str]]:
    """Fields that are positive inside each band, with its colour."""
    inside, outside = (cv2.distanceTransform(f.astype(np.uint8), cv2.DIST_L2, 0) for f in (part.figure, ~part.figure))
    depth = cv2.GaussianBlur(inside - outside, (0, 0), 2) / UNIT
    if part.paint in (INK, CHALK):
        yield depth, _INK if part.paint == INK else _CHALK
        return
    yield depth + _OUTLINE * 0.75, _INK
    band = float(np.clip(depth.max() / 3.6, 1.7, 4.2))
    for index, colour in enumerate(_PIGMENTS[pigments[part.paint]]):
        yield depth - _OUTLINE * 0.25 - index * band, colour


def _svg(parts: list[Part], main: str, second: str) -> str:
    shapes = []
    for part in parts:
        for field, colour in _bands(part, {MAIN: main, SECOND: second, GOLD: "gold"}):
            loops = [loop[:-1] @ [1j, 1] for loop in find_contours(field, 0) if len(loop) > 50]
            contours = [fit_loop(loop, np.full(len(loop), 0.7)).view(float).reshape(-1, 3, 2) for loop in loops]
            shapes.append(Shape(contours, Fill(np.array([ImageColor.getcolor(colour, "RGBA")]) / 255), "motif"))
    x, y, width, height = cv2.boundingRect(np.any([part.figure for part in parts], axis=0).astype(np.uint8))
    side = max(width, height) + 4 * UNIT
    scene = Scene.pack(1, 1, shapes).moved((side - width) / 2 - x, (side - height) / 2 - y, side, side)
    writer = SvgWriter(Canvas(_SIZE, _SIZE))
    return writer.document(writer.paths(SvgPart(scene.resized(_SIZE, _SIZE), resolution=1000)))


if __name__ == "__main__":
    for name, shape in all_shapes().items():
        for colourway in _COLOURWAYS[name.partition("-")[0]]:
            (LIBRARY / f"{name}-{colourway[0]}.svg").write_text(_svg(shape, *colourway))

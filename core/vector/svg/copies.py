"""Reads the symbols and patterns of Limner's own SVG as copies, where any other file's are written out."""

import base64
import itertools
import math
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace

import cv2
import numpy as np
import pathops
from picosvg.svg_transform import Affine2D

from core.media.formats import bitmap
from core.media.pixels import css_colour, fitted, premultiplied, resized
from core.media.svg.document import SvgDocument
from core.media.svg.values import Element, href, length, numbers, referred_id, tag
from core.system.arrays import Floats, Pixels
from core.vector.raster import render
from core.vector.scene import Fill, Scene, Shape, polygon
from core.vector.svg import outline
from core.vector.svg.outline import UnsupportedError, transform_of
from core.vector.symbols import Box, Copy, Symbol, Tiling

_MOST_CURVES = 150_000
"""In all the stand-ins together. Past it, each is a silhouette."""
_MOST_CELLS = 100_000
_SILHOUETTE_SIDE = 64
_USE_ATTRIBUTES = {"href", "x", "y", "width", "height", "transform", "fill"}

ReadPath = Callable[[Element], list[tuple[pathops.Path, Fill]]]


def is_copy(element: Element, named: Mapping[str, Element]) -> bool:
    """Whether it is a `<use>`, or a rectangle filled with a pattern, just as Limner writes them."""
    if tag(element) == "rect":
        pattern = named.get(referred_id(element.get("fill", "")) or "")
        uses = list(pattern) if pattern is not None and tag(pattern) == "pattern" else []
        return (
            set(element.keys()) == {"width", "height", "fill"}
            and bool(uses)
            and all(tag(use) == "use" and is_copy(use, named) for use in uses)
        )
    used = named.get(href(element))
    return (
        tag(element) == "use"
        and used is not None
        and {name.rpartition("}")[2] for name in element.attrib} <= _USE_ATTRIBUTES
        and (tag(used) == "symbol") == ("width" in element.attrib)
        and tag(used) in ("symbol", "g")
        and {tag(child) for child in used} - {"title"} in ({"path"}, {"image"} if tag(used) == "symbol" else None)
    )


class CopyReader:
    """`read_path` gives a symbol's path in the symbol's own coordinates."""

    def __init__(self, document: SvgDocument, named: Mapping[str, Element], read_path: ReadPath) -> None:
        self._named, self._read_path = named, read_path
        self._symbols: dict[Element, Symbol] = {}
        self.elements = {e for e in document.root.iter() if is_copy(e, named)} if document.own else set()
        self._counts: Counter[Element] = Counter()
        for element in self.elements:
            for use in [element] if tag(element) == "use" else (use for use, _ in self._cells(element)[1]):
                self._counts[named[href(use)]] += 1

    def shapes(self, element: Element, to_picture: Affine2D, layer: str) -> list[Shape]:
        """The stand-ins of one of `elements`. `to_picture` includes its own transform."""
        if tag(element) == "use":
            symbol = self._symbol(self._named[href(element)])
            tint = None if symbol.tinted is None else css_colour(element.get("fill", "black"))
            return Copy(symbol, _viewport(element, symbol)).shapes(matrix_of(to_picture), layer, tint)
        pattern, cells = self._cells(element)
        symbols = {use: self._symbol(self._named[href(use)]) for use in pattern}
        own = {
            use: Copy(symbol, _viewport(use, symbol), None, matrix_of(transform_of(use)))
            for use, symbol in symbols.items()
        }
        tiling = Tiling(size_of(pattern), tuple(own.values()))
        transform = matrix_of(to_picture @ transform_of(pattern, "patternTransform"))
        copies = (replace(own[use], tiling=tiling, placing=placing) for use, placing in cells)
        return [shape for copy in copies for shape in copy.shapes(transform, layer)]

    def _cells(self, rectangle: Element) -> tuple[Element, list[tuple[Element, Floats]]]:
        """Its pattern, and each of that pattern's copies in each cell. One that reaches into two cells counts once."""
        pattern = self._named[referred_id(rectangle.get("fill", "")) or ""]
        cell, back = size_of(pattern), transform_of(pattern, "patternTransform").inverse()
        corners = [back.map_point(point) for point in itertools.product(*((0, side) for side in size_of(rectangle)))]
        reach = np.transpose(np.divide(corners, np.maximum(cell, 1e-6)))
        spans = [range(math.floor(row.min() + 1e-4), math.ceil(row.max() - 1e-4)) for row in reach]
        count, cells = len(pattern) * math.prod(span.stop - span.start for span in spans), {}
        for use in pattern if count <= _MOST_CELLS else ():
            for place in itertools.product(*spans):
                placing = np.vstack([np.reshape(transform_of(use), (3, 2)).T, (0, 0, 1.0)])
                placing[:2, 2] += np.multiply(place, cell)
                cells[href(use), np.rint(16 * placing + 0.1234).astype(int).tobytes()] = use, placing
        return pattern, list(cells.values())

    def _symbol(self, element: Element) -> Symbol:
        if element not in self._symbols:
            self._symbols[element] = self._read_symbol(element)
        return self._symbols[element]

    def _read_symbol(self, element: Element) -> Symbol:
        name = element.get("id", "")
        title = next((child.text or "" for child in element if tag(child) == "title"), name)
        drawn = [child for child in element if tag(child) != "title"]
        if tag(drawn[0]) == "image":
            pixels = _embedded(drawn[0])
            return Symbol(name, title, pixels, _silhouette_of_pixels(pixels), exact=False)
        read = [(child, path, fill) for child in drawn for path, fill in self._read_path(child)]
        if tag(element) == "g":
            art = Scene.pack(1, 1, [outline.shape_of(path, fill, name) for _, path, fill in read])
            tinted = np.array(["fill" not in child.attrib for child, path, _ in read if outline.contours_of(path)])
            return Symbol(name, title, art, _silhouette_of_scene(art, None), exact=False, tinted=tinted)
        box = numbers(element.get("viewBox", ""))
        if len(box) != 4 or box[:2] != [0, 0] or not all(side.is_integer() and side > 0 for side in box[2:]):
            raise UnsupportedError
        window, size = outline.rectangle(*box), (int(box[2]), int(box[3]))
        pairs = [
            (outline.shape_of(p, f, name), outline.shape_of(outline.clipped(p, window), f, name)) for _, p, f in read
        ]
        art, stand_in = (Scene.pack(*size, [pair[side] for pair in pairs if pair[1].contours]) for side in (0, 1))
        if len(stand_in) and self._counts.total() * len(stand_in.points) <= _MOST_CURVES:
            return Symbol(name, title, art, stand_in, exact=True)
        return Symbol(name, title, art, _silhouette_of_scene(art, (0, 0, *size)), exact=False)


def size_of(element: Element) -> tuple[float, float]:
    """Its width and height."""
    return length(element.get("width")), length(element.get("height"))


def _viewport(use: Element, symbol: Symbol) -> Box:
    size = size_of(use) if symbol.tinted is None else symbol.size
    if min(size) <= 0:
        raise UnsupportedError
    return length(use.get("x")), length(use.get("y")), size[0], size[1]


def matrix_of(affine: Affine2D) -> Floats:
    """(3, 3)."""
    if affine.is_degenerate():
        raise UnsupportedError
    return np.vstack([np.reshape(affine, (3, 2)).T, (0, 0, 1)])


def _embedded(image: Element) -> Pixels:
    link = image.get("{http://www.w3.org/1999/xlink}href", "")
    if (decoded := bitmap.decode(base64.b64decode(link.partition(",")[2]))) is None:
        raise UnsupportedError
    return np.asarray(decoded)


def _silhouette_of_pixels(pixels: Pixels) -> Scene:
    height, width = pixels.shape[:2]
    return _silhouette(premultiplied(resized(pixels, fitted(width, height, _SILHOUETTE_SIDE))), (0, 0, width, height))


def _silhouette_of_scene(art: Scene, box: Box | None) -> Scene:
    if not len(art):
        raise UnsupportedError
    low, high = art.points.min((0, 1)), art.points.max((0, 1))
    x, y, width, height = box = box or (low[0], low[1], *np.maximum(high - low, 1))
    framed = replace(art.moved(-x, -y, 1, 1), width=width, height=height)
    return _silhouette(render(framed.resized(*fitted(width, height, _SILHOUETTE_SIDE))), box)


def _silhouette(image: Floats, box: Box) -> Scene:
    """One polygon in the mean colour of premultiplied RGBA, which covers `box`."""
    alpha = image[..., 3]
    covered = np.argwhere(alpha >= 0.5 * alpha.max())[:, None, ::-1] + np.array([[0, 0], [1, 0], [0, 1], [1, 1]])
    hull = cv2.convexHull(covered.reshape(-1, 2).astype(np.int32))
    corners = min((cv2.approxPolyDP(hull, 0.7, closed=True), hull), key=lambda loop: (len(loop) < 3, len(loop)))[:, 0]
    total = image.sum((0, 1))
    colour = np.append(total[:3] / max(total[3], 1e-6), min(1, total[3] / cv2.contourArea(corners)))
    placed = corners / alpha.shape[::-1] * box[2:] + box[:2]
    return Scene.pack(1, 1, [Shape([polygon(placed)], Fill(colour[None]), "silhouette")])

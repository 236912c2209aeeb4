"""Any input to a scene: an SVG is read, and a picture is traced."""

import itertools
from collections.abc import Mapping
from dataclasses import replace

import cv2
import numpy as np

from core.arrays import Floats
from core.errors import about
from core.media.picture import Picture
from core.media.pixels import fitted, premultiplied, psnr, with_area
from core.media.svg_document import SvgDocument
from core.media.svg_values import Element
from core.tool import Preview, Stage, finish
from core.vector.raster import render
from core.vector.scene import Scene, Shape
from core.vector.svg.read import Drawing
from core.vector.svg.write import Sheet
from core.vector.trace.faces import find_faces
from core.vector.trace.picture import trace_pixels, working_size
from core.vector.trace.regions import Box

DEFAULT_PATHS = 2000

_SVG_AREA = 900**2
_MOST_TRACED_RUNS = 12
_FAITHFUL = 30.0
"""Below this PSNR against resvg, the reader has met something that it misunderstands."""


def vectorize(picture: Picture, paths: int | None = None, regions: Mapping[str, Box] | None = None) -> Stage[Sheet]:
    """The picture as a scene of its own size. `regions`, in its pixels, each get a finer round."""
    yield Preview(0, "Tracing")
    size, read = working_size(picture.size), None
    if isinstance(picture.source, SvgDocument):
        size = with_area(*picture.size, _SVG_AREA)
        with about(picture.name):
            read = _read(picture.source, size)
        if paths is not None and len(read) > paths:
            read = None
        elif _likeness(read, picture) >= _FAITHFUL:
            return Sheet(read.resized(*picture.size), resolution=40_000)
    image, scale = picture.floats(size), size[0] / picture.size[0]
    focus = {f"face-{number}": box for number, box in enumerate(find_faces(image), 1)}
    focus |= {name: (x * scale, y * scale, w * scale, h * scale) for name, (x, y, w, h) in (regions or {}).items()}
    traced = yield from trace_pixels(image, paths or DEFAULT_PATHS, focus)
    if read is not None and _likeness(read, picture) >= _likeness(traced, picture) - 1:
        return Sheet(read.resized(*picture.size), resolution=40_000)
    return Sheet(traced.resized(*picture.size))


def _read(document: SvgDocument, size: tuple[int, int]) -> Scene:
    """The SVG's own shapes, with each run of elements that a scene cannot hold traced in its place."""
    drawing = Drawing(document, size)
    runs = [list(run) for _, run in itertools.groupby(drawing.parts, lambda part: isinstance(part, Shape))]
    foreign = [index for index, run in enumerate(runs) if not isinstance(run[0], Shape)]
    # Each run costs a drawing and a trace. The excess is traced in one, at the depth of its last element.
    for index in foreign[_MOST_TRACED_RUNS - 1 : -1]:
        runs[foreign[-1]] += runs[index]
        runs[index] = []
    shapes: list[Shape] = []
    for run in runs:
        elements: list[Element] = [part for part in run if not isinstance(part, Shape)]
        shapes += [part for part in run if isinstance(part, Shape)]
        if elements:
            shapes += _trace_alone(drawing.alone(elements), size)
    return Scene.pack(*size, shapes)


def _trace_alone(document: SvgDocument, size: tuple[int, int]) -> list[Shape]:
    x, y, width, height = cv2.boundingRect(np.ascontiguousarray(document.render(size)[..., 3]))
    if not width:
        return []
    # Small things, lettering above all, are traced enlarged.
    zoom = int(np.clip((_SVG_AREA / 2 / (width * height)) ** 0.5, 1, 4))
    pixels = document.render((zoom * size[0], zoom * size[1]))
    left, top = max(0, zoom * x - 4), max(0, zoom * y - 4)
    image = premultiplied(pixels[top : zoom * (y + height) + 4, left : zoom * (x + width) + 4])
    scene = finish(trace_pixels(image, DEFAULT_PATHS, {})).moved(left, top, zoom * size[0], zoom * size[1])
    return [replace(shape, layer="traced") for shape in scene.resized(*size).shapes()]


def _likeness(scene: Scene, picture: Picture) -> float:
    """PSNR against the picture, at a size at which the two renderers' anti-aliasing hardly differs."""

    def halved(image: Floats) -> Floats:
        return cv2.resize(image, fitted(*size, max(size) / 2), interpolation=cv2.INTER_AREA)

    size = fitted(*picture.size, 768)
    return psnr(halved(render(scene.resized(*size))), halved(picture.floats(size)))

"""Any input to a scene: an SVG is read, and a picture is traced."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import cv2
import numpy as np

from core.errors import LimnerError, about
from core.media import limits
from core.media.picture import Picture
from core.media.pixels import fitted, premultiplied, psnr, with_area
from core.media.svg_document import SvgDocument
from core.system.arrays import Floats
from core.tool import Preview, Stage, finish
from core.vector.raster import render
from core.vector.scene import Scene, Shape
from core.vector.svg.runs import runs_of
from core.vector.svg.write import SvgPart
from core.vector.trace.faces import find_faces
from core.vector.trace.picture import trace_pixels, working_size
from core.vector.trace.regions import Box

DEFAULT_PATHS = 2000

_SVG_AREA = 900**2
_FAITHFUL = 30.0
"""Below this PSNR against resvg, the reader has met something that it misunderstands."""


def vectorize(picture: Picture, paths: int | None = None, regions: Mapping[str, Box] | None = None) -> Stage[SvgPart]:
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
            return SvgPart(read.resized(*picture.size), resolution=40_000)
    image, scale = picture.floats(size), size[0] / picture.size[0]
    focus = {f"face-{number}": box for number, box in enumerate(find_faces(image), 1)}
    focus |= {name: (x * scale, y * scale, w * scale, h * scale) for name, (x, y, w, h) in (regions or {}).items()}
    traced = yield from trace_pixels(image, paths or DEFAULT_PATHS, focus)
    if read is not None and _likeness(read, picture) >= _likeness(traced, picture) - 1:
        return SvgPart(read.resized(*picture.size), resolution=40_000)
    return SvgPart(traced.resized(*picture.size))


def _read(document: SvgDocument, size: tuple[int, int]) -> Scene:
    """The SVG's own shapes, with each run of elements that a scene cannot hold traced in its place."""
    shapes: list[Shape] = []
    for part in limits.within_svg_caps(partial(runs_of, document, size), size):
        shapes += [part] if isinstance(part, Shape) else _trace_alone(part, size)
    scene = Scene.pack(*size, shapes)
    if _depth(scene) > limits.SVG_DEPTH:
        raise LimnerError(f"the SVG has over {limits.SVG_DEPTH:,} shapes on top of one another; simplify it")
    return scene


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


def _depth(scene: Scene) -> float:
    """How many paths cover the average pixel: so faint that none hides another, their opacities add up."""
    faint = 1e-6
    return float(
        render(replace(scene.resized(32, 32), colours=np.full_like(scene.colours, faint)))[..., 3].mean() / faint
    )


def _likeness(scene: Scene, picture: Picture) -> float:
    """PSNR against the picture, at a size at which the two renderers' anti-aliasing hardly differs."""

    def halved(image: Floats) -> Floats:
        return cv2.resize(image, fitted(*size, max(size) / 2), interpolation=cv2.INTER_AREA)

    # resvg takes seconds over a deep pile of shapes, so such a pile is compared smaller.
    size = fitted(*picture.size, 768 / max(1, _depth(scene) / 30) ** 0.5)
    return psnr(halved(render(scene.resized(*size))), halved(picture.floats(size)))

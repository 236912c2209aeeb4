"""Any input to a scene: an SVG is read, and a picture is traced."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import cv2
import numpy as np

from core.errors import LimnerError, about
from core.media import limits
from core.media.picture import Picture
from core.media.pixels import fitted, premultiplied, psnr
from core.media.strips import pages_in, shrunk_to_page_area, with_page_area, with_page_side
from core.media.svg.document import SvgDocument, expanded
from core.system.arrays import Floats, Pixels
from core.tool import Preview, Stage, finish
from core.vector.inks.art import Art
from core.vector.inks.trace import trace_inks
from core.vector.raster import render
from core.vector.scene import Scene, Shape
from core.vector.svg.runs import runs_of
from core.vector.svg.write import FINE, SvgPart
from core.vector.trace.picture import trace_pixels, working_size
from core.vector.trace.regions import Box

DEFAULT_PATHS = 2000

_SVG_AREA, _SVG_INK_AREA, _LARGEST_INKED = 900**2, 1400**2, 36_000_000
_FAITHFUL = 30.0
"""Below this PSNR against resvg, the reader has met something that it misunderstands."""


def vectorize(
    picture: Picture, paths: int | None = None, regions: Mapping[str, Box] | None = None, symbols: bool = True
) -> Stage[SvgPart]:
    """The picture as a scene of its own size. `regions`, in its pixels, each get a finer round in a photo.

    With `symbols`, Limner's own SVG keeps them. Whoever writes plain paths alone must do without.
    """
    yield Preview(0, "Tracing")
    if (art := flat_art(picture, paths)) is not None:
        part = art.part()
        return replace(part, scene=part.scene.resized(*picture.size))
    return (yield from vectorize_shaded(picture, paths, regions, symbols))


def flat_art(picture: Picture, paths: int | None) -> Art | None:
    """A bitmap in its own inks, if it has few and they fit under the cap."""
    if isinstance(picture.source, SvgDocument) or (plates := trace_inks(ink_pixels(picture))) is None:
        return None
    art = plates.art(stacked=True).within(paths)
    return art if paths is None or len(art) <= paths else None


def ink_pixels(picture: Picture) -> Pixels:
    """The pixels in which its inks are traced."""
    if isinstance(picture.source, SvgDocument):
        return picture.pixels(with_page_area(picture.size, _SVG_INK_AREA))
    return picture.pixels(shrunk_to_page_area(picture.size, _LARGEST_INKED // pages_in(picture.size)))


def vectorize_shaded(
    picture: Picture, paths: int | None = None, regions: Mapping[str, Box] | None = None, symbols: bool = True
) -> Stage[SvgPart]:
    """As `vectorize`, but never in inks."""
    size, read, likeness = working_size(picture.size, paths), None, 0.0
    if isinstance(document := picture.source, SvgDocument):
        size = with_page_area(picture.size, _SVG_AREA)
        with about(picture.name):
            read, likeness = _read(document if symbols else replace(document, own=False), size, picture, paths)
        if read is not None and likeness >= _FAITHFUL:
            return SvgPart(read.resized(*picture.size), FINE)
    image, scale = picture.floats(size), size[0] / picture.size[0]
    focus = {name: (x * scale, y * scale, w * scale, h * scale) for name, (x, y, w, h) in (regions or {}).items()}
    traced = yield from trace_pixels(image, paths or DEFAULT_PATHS * pages_in(picture.size), focus, faces=True)
    if read is not None and likeness >= _likeness(traced, picture, _depth(traced)) - 1:
        return SvgPart(read.resized(*picture.size), FINE)
    return SvgPart(traced.resized(*picture.size))


def read_parts(document: SvgDocument, size: tuple[int, int]) -> list[Shape | SvgDocument]:
    """`runs_of`, under the caps."""
    return limits.within_caps(partial(runs_of, document, size), size, document.own)


def _read(
    document: SvgDocument, size: tuple[int, int], picture: Picture, paths: int | None
) -> tuple[Scene | None, float]:
    """The SVG's own shapes and their likeness, with each run of elements that a scene cannot hold traced in place."""
    if not document.own and expanded(document.root, lambda e: len(e.get("d", ""))) > limits.SVG_EXPANDED_BYTES:
        return None, 0
    parts = read_parts(document, size)
    shapes = [shape for part in parts for shape in ([part] if isinstance(part, Shape) else _trace_alone(part, size))]
    scene = Scene.pack(*size, shapes)
    if (depth := _depth(scene)) > limits.SVG_DEPTH:
        raise LimnerError(f"the SVG has over {limits.SVG_DEPTH:,} shapes on top of one another; simplify it")
    if paths is not None and len(scene) > paths:
        return None, 0
    # We read all that we write, though a copy's stand-in may look rough.
    exact = document.own and all(isinstance(part, Shape) for part in parts)
    return scene, math.inf if exact else _likeness(scene, picture, depth)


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


def _likeness(scene: Scene, picture: Picture, depth: float) -> float:
    """PSNR against the picture, at a size at which the two renderers' anti-aliasing hardly differs."""

    def halved(image: Floats) -> Floats:
        return cv2.resize(image, fitted(*size, max(size) / 2), interpolation=cv2.INTER_AREA)

    # resvg takes seconds over a deep pile of shapes, so such a pile is compared smaller.
    size = with_page_side(picture.size, 768 / max(1, depth / 30) ** 0.5)
    return psnr(halved(render(scene.resized(*size))), halved(picture.floats(size)))

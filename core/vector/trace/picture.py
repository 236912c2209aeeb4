"""Pixels to a scene: regions in rounds, outlines, then polish."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from core.media.faces import find_faces
from core.media.pixels import straight
from core.media.strips import cut, pages_in, shrunk_to_page_area
from core.system.arrays import Floats
from core.tool import Preview, Stage, finish
from core.vector.raster import render
from core.vector.scene import Scene, Shape
from core.vector.trace.outlines import outline_regions
from core.vector.trace.polish import polish
from core.vector.trace.regions import Box, find_regions

_POLISH_STEPS = 15
_SMALLEST, _LARGEST, _PIXELS_PER_PATH = 256**2, 900**2, 600
_OVERLAP = 2
"""Between the pages of a strip, so that no hairline shows."""


def working_size(size: tuple[int, int], paths: int | None = None) -> tuple[int, int]:
    """The size at which a picture is traced. A few paths could not use many pixels."""
    wanted = _LARGEST if paths is None else paths * _PIXELS_PER_PATH // pages_in(size)
    return shrunk_to_page_area(size, min(max(wanted, _SMALLEST), _LARGEST))


def trace_pixels(image: Floats, paths: int, focus: Mapping[str, Box], faces: bool = False) -> Stage[Scene]:
    """Premultiplied RGBA to at most `paths` paths, with one more round in each box of `focus`, and on each face."""
    height, width = image.shape[:2]
    count = min(pages_in((width, height)), max(1, round(2 * width * height / _LARGEST) - 1), paths)
    if count == 1:
        return (yield from _trace_page(image, paths, focus, faces))
    shapes, previews = list[Shape](), np.zeros((height, width, 4), np.uint8)
    for number, window in enumerate(cut(image, count, _OVERLAP)):
        page, top, left = np.ascontiguousarray(image[window]), window[0].start, window[1].start
        boxes = {name: part for name, box in focus.items() if (part := _part_in(box, left, top, page.shape))}
        scene = finish(_trace_page(page, paths // count, boxes, faces))
        shapes += scene.moved(left, top, width, height).shapes()
        previews[window] = straight(render(scene))
        yield Preview((number + 1) / count, "Tracing", previews.copy)
    return Scene.pack(width, height, shapes)


def _trace_page(image: Floats, paths: int, focus: Mapping[str, Box], faces: bool) -> Stage[Scene]:
    found = {f"face-{number}": box for number, box in enumerate(find_faces(image) if faces else (), 1)}
    regions = find_regions(image, paths, {**found, **focus})
    scene = outlined = Scene.pack(image.shape[1], image.shape[0], outline_regions(regions))
    for step, polished in enumerate(polish(outlined, image, _POLISH_STEPS)):
        scene, drawn = polished
        if step % 5 == 0:
            yield Preview(0.3 + 0.7 * step / _POLISH_STEPS, "Tracing", partial(straight, drawn))
    return scene


def _part_in(box: Box, left: int, top: int, shape: tuple[int, ...]) -> Box | None:
    x, y = max(box[0] - left, 0), max(box[1] - top, 0)
    width, height = min(box[0] + box[2] - left, shape[1]) - x, min(box[1] + box[3] - top, shape[0]) - y
    return (x, y, width, height) if min(width, height) >= 1 else None

"""Pixels to a scene: regions in rounds, outlines, then polish."""

from collections.abc import Mapping
from functools import partial

from core.media.pixels import straight, with_area
from core.system.arrays import Floats
from core.tool import Preview, Stage
from core.vector.scene import Scene
from core.vector.trace.outlines import outline_regions
from core.vector.trace.polish import polish
from core.vector.trace.regions import Box, find_regions

_POLISH_STEPS = 36
_LARGEST = 900**2


def working_size(size: tuple[int, int]) -> tuple[int, int]:
    """The size at which a picture is traced."""
    return with_area(*size, min(size[0] * size[1], _LARGEST))


def trace_pixels(image: Floats, paths: int, focus: Mapping[str, Box]) -> Stage[Scene]:
    """Premultiplied RGBA to at most `paths` paths, with one more round in each box of `focus`."""
    scene = outlined = Scene.pack(image.shape[1], image.shape[0], outline_regions(find_regions(image, paths, focus)))
    for step, polished in enumerate(polish(outlined, image, _POLISH_STEPS)):
        scene, drawn = polished
        if step % 10 == 0:
            yield Preview(0.3 + 0.7 * step / _POLISH_STEPS, "Tracing", partial(straight, drawn))
    return scene

"""The vectors that go into a design: each motif's, and those of what is left over."""

from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np
from PIL import Image

from core.media.picture import Picture
from core.media.pixels import fitted, to_bytes
from core.media.svg.document import SvgDocument
from core.pattern.fitting.composite import pixel_costs
from core.pattern.motif import Motif
from core.pattern.output.design import Artwork
from core.pattern.output.diagnostics import thumbnail
from core.system.arrays import Bools, Floats
from core.tool import finish
from core.vector.scene import Scene
from core.vector.svg.write import SvgPart
from core.vector.trace.picture import trace_pixels, working_size
from core.vector.vectorize import DEFAULT_PATHS, vectorize

_SMALLEST_RASTER = 1024
_SMALLEST_LEFTOVER = 24
_RIPPLE = 0.12


def artwork_of(motif: Motif, largest: float = 0) -> Artwork:
    """A found motif is traced, and a given SVG stays its paths. Pixels stay as many as the `largest` copy needs."""
    if motif.found:
        image = motif.picture.floats()
        return SvgPart(_traced(image, round(image[..., 3].sum() / 60) + 8), resolution=800)
    if isinstance(motif.picture.source, SvgDocument):
        return coloured(SvgPart(finish(vectorize(motif.picture, symbols=False)).scene), motif.recoloured)
    size = motif.picture.size
    return coloured(
        motif.picture.pixels(fitted(*size, min(max(size), max(_SMALLEST_RASTER, 2 * largest)))), motif.recoloured
    )


def coloured(art: Artwork, change: Callable[[Floats], Floats]) -> Artwork:
    """With its RGB (N, 3) changed."""
    if isinstance(art, SvgPart):
        colours = art.scene.colours.copy()
        colours[:, :3] = change(colours[:, :3])
        return replace(art, scene=replace(art.scene, colours=colours))
    return np.dstack([to_bytes(change(art[..., :3].reshape(-1, 3) / 255)).reshape(*art.shape[:2], 3), art[..., 3]])


def found_motif(name: str, art: Artwork, box: tuple[float, float, float, float]) -> Motif:
    """A motif that is known by its artwork alone."""
    return Motif(name, Picture(name, Image.fromarray(thumbnail(art))), box, found=name.startswith("found-"))


def wrong_places(drawn: Floats, target: Floats) -> Bools:
    """Where a patch of RGB, and not a mere fringe along an edge, differs from the target."""
    low, high = (extreme(drawn, np.ones((3, 3), np.uint8)) for extreme in (cv2.erode, cv2.dilate))
    # JPEG ripples beside a strong edge, and smears its colour. Traced, that would be dirt on the ornament.
    contrast = cv2.cvtColor(high - low, cv2.COLOR_RGB2GRAY)
    ripple = _RIPPLE * cv2.dilate(contrast, np.ones((9, 9), np.uint8))[..., None]
    wrong = (pixel_costs(np.clip(target, low - ripple, high + ripple), target) > 0.4).view(np.uint8)
    _, pieces, stats, _ = cv2.connectedComponentsWithStats(cv2.dilate(wrong, np.ones((5, 5), np.uint8)))
    amounts = np.bincount(pieces.ravel(), wrong.ravel())
    return np.asarray(((amounts >= _SMALLEST_LEFTOVER) & (amounts > 0.12 * stats[:, cv2.CC_STAT_AREA]))[pieces])


def residual_of(image: Floats, places: Bools, picture: Picture) -> SvgPart | None:
    """Premultiplied RGBA traced in those places alone, at the picture's size."""
    if not places.any():
        return None
    paths = min(DEFAULT_PATHS, 8 + int(places.sum()) // 90)
    return SvgPart(_traced(image * places[..., None], paths).resized(*picture.size))


def _traced(image: Floats, paths: int) -> Scene:
    height, width = image.shape[:2]
    small = cv2.resize(image, working_size((width, height)), interpolation=cv2.INTER_AREA)
    return finish(trace_pixels(small, min(paths, DEFAULT_PATHS), {})).resized(width, height)

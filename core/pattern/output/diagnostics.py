"""Pictures that show an artist what was recovered."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import cv2
import numpy as np

from core.media.picture import Picture
from core.media.pixels import fitted, on_white, premultiplied, straight, to_bytes
from core.pattern.output.design import Artwork, Design
from core.system.arrays import Pixels
from core.vector.output import VectorFiles
from core.vector.raster import render
from core.vector.svg.write import SvgPart

_INKS = ((230, 30, 60), (0, 120, 230), (0, 170, 80), (245, 140, 0), (160, 50, 220), (0, 180, 190))
_FULL_HEAT = 0.35


def thumbnail(artwork: Artwork, side: int = 160) -> Pixels:
    """A motif as it now is."""
    if isinstance(artwork, SvgPart):
        return straight(render(artwork.scene.resized(*fitted(artwork.scene.width, artwork.scene.height, side))))
    size = fitted(artwork.shape[1], artwork.shape[0], side)
    return straight(cv2.resize(premultiplied(artwork), size, interpolation=cv2.INTER_AREA))


def overlay(design: Design, source: Callable[[], Picture], side: int = 900) -> Pixels:
    """The picture, faded, with each copy's frame in its motif's colour. A dot marks the motif's top left corner."""
    picture = source()
    size = fitted(*picture.size, side)
    canvas, motifs = to_bytes(0.45 + 0.55 * on_white(picture.floats(size))), list(design.counts())
    for copy in design.copies:
        corners = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)]) * copy.motif.extent
        placed = np.rint(
            (corners @ copy.matrix[:2, :2].T + copy.matrix[:2, 2]) * size[0] / design.canvas.size[0]
        ).astype(np.int32)
        ink = _INKS[motifs.index(copy.motif) % len(_INKS)]
        cv2.polylines(canvas, [placed], True, ink, 2, cv2.LINE_AA)
        cv2.circle(canvas, placed[0].tolist(), 5, ink, -1, cv2.LINE_AA)
    return canvas


def heat_map(design: Design, source: Callable[[], Picture]) -> Pixels:
    """Bright where the motifs alone differ from the picture."""
    picture, drawn = (
        source(),
        VectorFiles(partial(replace(design, residual=None).to_svg, singly=True), design.canvas).view(),
    )
    difference = np.abs(on_white(premultiplied(drawn)) - on_white(picture.floats((drawn.shape[1], drawn.shape[0]))))
    return np.ascontiguousarray(
        cv2.applyColorMap(to_bytes(difference.max(-1) / _FULL_HEAT), cv2.COLORMAP_INFERNO)[..., ::-1]
    )

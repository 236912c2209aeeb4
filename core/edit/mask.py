"""A masked edit happens on a copy of the scene, clipped to the mask, over the untouched original."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from core.media.picture import Picture
from core.media.pixels import fitted
from core.media.strips import pages_in
from core.system.arrays import Floats
from core.vector.raster import render
from core.vector.scene import Fill, Scene, Shape, polygon
from core.vector.svg.write import SvgPart
from core.vector.trace.regions import Box

_MARGIN = 11
"""Input pixels around the mask in which the edit fades into the original. With rounding, under 16."""
_SEAM = 1.5


class EditMask:
    """Where a mask lets the edit show, at the working size."""

    def __init__(self, mask: Picture, picture: Picture, size: tuple[int, int]) -> None:
        exact = fitted(*picture.size, min(max(picture.size), 4096 * pages_in(picture.size)))
        selected = mask.selection(picture, exact) > 0.5
        margin = _MARGIN * exact[0] / picture.size[0]
        distance = cv2.distanceTransform((~selected).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
        self._outline = _outline(distance, margin).resized(*picture.size)
        self._inner = _outline(distance, margin - _SEAM * margin / _MARGIN).resized(*picture.size)
        self.cover: Floats = render(self._outline.resized(*size))[..., 3:]
        self.weight: Floats = cv2.resize((1 - distance / margin).clip(0, 1), size, interpolation=cv2.INTER_AREA)

    def box(self) -> Box:
        """The part of the picture that CLIP should look at: the mask and a little around it."""
        height, width = self.weight.shape
        x, y, across, down = cv2.boundingRect((self.weight > 0).view(np.uint8))
        border = 0.12 * max(across, down, 64)
        left, top = max(0, x - border), max(0, y - border)
        return left, top, min(width, x + across + border) - left, min(height, y + down + border) - top

    def overlapping(self, scene: Scene) -> Scene:
        """The paths of a working scene whose boxes reach into the mask."""

        def reaches(shape: Shape) -> bool:
            points = np.concatenate(shape.contours).reshape(-1, 2).clip(0, 1e6)
            (left, top), (right, bottom) = points.min(0).astype(int), points.max(0).astype(int)
            return bool(self.cover[top : bottom + 1, left : right + 1].any())

        # A copy is taken whole or not at all.
        shapes = [(shape, reaches(shape)) for shape in scene.shapes()]
        copies = {shape.copy for shape, inside in shapes if inside} - {None}
        return Scene.pack(
            scene.width, scene.height, [shape for shape, inside in shapes if inside or shape.copy in copies]
        )

    def parts(self, original: SvgPart, edited: SvgPart, opaque: bool) -> Sequence[SvgPart]:
        """The document. Under a transparent edit the original must be cut away, or it would show through."""
        if not opaque:
            width, height = original.scene.width, original.scene.height
            canvas = polygon(np.array([[-1, -1], [2, -1], [2, 2], [-1, 2]]) * (width, height))
            holes = [replace(shape, contours=[canvas, *shape.contours]) for shape in self._inner.shapes()]
            original = replace(original, clip=Scene.pack(width, height, holes), name="original")
        return [original, replace(edited, clip=self._outline, name="edit")]


def _outline(distance: Floats, reach: float) -> Scene:
    # Contours run through pixel centres, so padding takes one that touches the border past it.
    near = cv2.copyMakeBorder((distance <= reach).view(np.uint8), 2, 2, 2, 2, cv2.BORDER_REPLICATE)
    loops = cv2.findContours(near, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    contours = [polygon(cv2.approxPolyDP(loop, 0.7, closed=True)[:, 0] - 1.5) for loop in loops]
    return Scene.pack(
        distance.shape[1], distance.shape[0], [Shape(contours, Fill(np.ones((1, 4))), "zone", even_odd=True)]
    )

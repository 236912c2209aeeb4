"""An edit under a mask or in regions happens on a copy of the scene, clipped, over the untouched original."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from core.media.picture import Picture
from core.media.pixels import fitted
from core.media.strips import page_side, pages_in
from core.system.arrays import Bools, Floats
from core.vector.raster import render
from core.vector.scene import Fill, Scene, Shape, polygon
from core.vector.svg.write import SvgPart
from core.vector.trace.regions import Box

_MARGIN, _MARGIN_SHARE = 11, 0.022
"""Around a mask, the edit fades into the original over so many input pixels, or that share of a small picture."""
_SEAM = 0.14
_LEAST_SIDE, _MOST_SIDE = 1024, 4096


class Zone:
    """Where the edit shows: in a mask and its margin, and in `boxes` if there are any. Maps are of the working size."""

    def __init__(self, picture: Picture, size: tuple[int, int], mask: Picture | None, boxes: Sequence[Box]) -> None:
        exact = fitted(*picture.size, np.clip(max(picture.size), _LEAST_SIDE, _MOST_SIDE * pages_in(picture.size)))
        zoom = np.divide(exact, picture.size)
        margin = zoom[0] * min(_MARGIN, _MARGIN_SHARE * page_side(picture.size))
        depth = np.full(exact[::-1], margin, np.float32)
        if mask is not None:
            depth -= _distances(mask.selection(picture, exact) <= 0.5)
        if boxes:
            inside = np.zeros(exact[::-1], bool)
            for x, y, width, height in (np.rint(box * np.tile(zoom, 2)).astype(int) for box in boxes):
                inside[y : y + height, x : x + width] = True
            depth = np.minimum(depth, _distances(inside))
        self._outline, self._inner = (_outline(depth > each).resized(*picture.size) for each in (0, _SEAM * margin))
        self.cover: Floats = render(self._outline.resized(*size))[..., 3:]
        ramp = (depth / np.clip(depth.max() / 2 if boxes else margin, 1e-3, margin)).clip(0, 1)
        self.weight: Floats = cv2.resize(ramp, size, interpolation=cv2.INTER_AREA)

    def overlapping(self, scene: Scene) -> Scene:
        """The paths whose boxes reach into it."""
        scale = np.divide(self.cover.shape[1::-1], (scene.width, scene.height))

        def reaches(shape: Shape) -> bool:
            points = np.concatenate(shape.contours).reshape(-1, 2).clip(0, 1e6) * scale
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


def _distances(inside: Bools) -> Floats:
    return np.asarray(cv2.distanceTransform(inside.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE))


def _outline(inside: Bools) -> Scene:
    # Contours run through pixel centres, so padding takes one that touches the border past it.
    near = cv2.copyMakeBorder(inside.view(np.uint8), 2, 2, 2, 2, cv2.BORDER_REPLICATE)
    loops = cv2.findContours(near, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    contours = [polygon(cv2.approxPolyDP(loop, 0.7, closed=True)[:, 0] - 1.5) for loop in loops]
    return Scene.pack(inside.shape[1], inside.shape[0], [Shape(contours, Fill(np.ones((1, 4))), "zone", even_odd=True)])

"""Cuts flat shapes along regions' boxes, so that each piece can take its own prompt's colours."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pathops

from core.vector.scene import Scene, Shape
from core.vector.svg import outline
from core.vector.trace.regions import Box


def cut_along(scene: Scene, boxes: Sequence[Box]) -> Scene:
    """The same picture."""
    shapes, overlap = scene.shapes(), max(scene.width, scene.height) / 400
    for box in boxes:
        shapes = [piece for shape in shapes for piece in _pieces(shape, box, overlap)]
    return Scene.pack(scene.width, scene.height, shapes)


def _pieces(shape: Shape, box: Box, overlap: float) -> list[Shape]:
    points, (x, y, width, height) = np.concatenate(shape.contours).reshape(-1, 2), box
    low, high = points.min(0) - (x, y), points.max(0) - (x, y)
    if shape.copy or (high < 0).any() or (low > box[2:]).any() or ((low >= 0).all() and (high <= box[2:]).all()):
        return [shape]
    # An opaque shape runs on under its piece, or a hairline would show between them.
    under = overlap * (shape.fill.colours[:, 3].min() == 1)
    hole = outline.rectangle(x + under, y + under, max(0, width - 2 * under), max(0, height - 2 * under))
    with contextlib.suppress(outline.UnsupportedError):
        path = outline.path_of(shape)
        outer = outline.combined(path, hole, pathops.PathOp.DIFFERENCE)
        if len(inner := outline.combined(path, outline.rectangle(*box), pathops.PathOp.INTERSECTION)):
            pieces = (replace(shape, contours=outline.contours_of(each), even_odd=False) for each in (outer, inner))
            return [piece for piece in pieces if piece.contours]
    return [shape]

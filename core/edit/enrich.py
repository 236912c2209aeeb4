"""Gives flat art more to edit with, without changing how it looks."""

from dataclasses import replace

import numpy as np

from core.edit.constraints import Constraints, visible_means
from core.system.arrays import Floats
from core.vector.scene import FLAT, LINEAR, Fill, Scene, Shape, owners

_PIECES_ACROSS = 36
_MOST_CURVES = 20_000


def long_line(constraints: Constraints) -> float:
    """The length from which a straight line is kept straight."""
    return constraints.span / 5


def with_more_nodes(scene: Scene, constraints: Constraints) -> Scene:
    """Long curves and short lines, split into short curves."""
    chords = scene.chords()
    pieces = np.ceil(chords * _PIECES_ACROSS / constraints.span).clip(1, 16).astype(np.int64)
    pieces[scene.straight(1e-3) & (chords >= long_line(constraints))] = 1
    if pieces.sum() > _MOST_CURVES * constraints.pages:
        return scene
    starts = np.concatenate([[0], np.cumsum(pieces)])
    curve = owners(starts)
    control = np.concatenate([scene.points, scene.points[scene.following, :1]], axis=1)[curve]
    step = 1 / pieces[curve]
    begin = (np.arange(len(curve)) - starts[curve]) * step
    end = begin + step

    def blossom(*times: Floats) -> Floats:
        points = control
        for time in times:
            points = points[:, :-1] + time[:, None, None] * np.diff(points, axis=1)
        return points

    halves = [blossom(begin, begin, begin), blossom(begin, begin, end), blossom(begin, end, end)]
    return replace(
        scene, points=np.concatenate(halves, 1, dtype=np.float32), contour_starts=starts[scene.contour_starts]
    )


def with_shading(scene: Scene, constraints: Constraints) -> Scene:
    """Each large flat fill as an upright gradient of one colour, whose stops can then part."""

    area, share = visible_means(scene, [constraints.subject * constraints.where])
    editable = (area * share[:, 0] > 0.5 * area)[scene.stop_starts[:-1]]

    def shaded(shape: Shape) -> Shape:
        heights = np.concatenate(shape.contours)[..., 1].clip(0, scene.height)
        top, extent = heights.min(), np.ptp(heights)
        if shape.fill.kind != FLAT or extent < scene.height / 10:
            return shape
        frame = np.array([[0, 1, -top], [1, 0, 0]]) / extent
        return replace(shape, fill=Fill(shape.fill.colours.repeat(3, 0), np.linspace(0, 1, 3), LINEAR, frame=frame))

    shapes = [shaded(shape) if free else shape for shape, free in zip(scene.shapes(), editable, strict=True)]
    return Scene.pack(scene.width, scene.height, shapes)

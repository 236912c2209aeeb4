"""Moves a scene's points as a vector editor does: anchors carry their handles, lines stay lines, joins stay smooth."""

import numpy as np

from core.system.arrays import Bools, Floats, Ints
from core.system.threads import inline, kernel
from core.vector.scene import Scene


class Rig:
    """A move has the shape of `Scene.points`: each anchor's shift, then each handle's shift from its anchor."""

    def __init__(self, scene: Scene, shortest_line: float = 0) -> None:
        """Lines shorter than `shortest_line` may bend."""
        self._rest, self._following = scene.points, scene.following
        self._lines = scene.straight(1e-3) & (scene.chords() >= shortest_line)
        leaving = scene.points[scene.following, 1] - scene.points[scene.following, 0]
        arriving = scene.points[scene.following, 0] - scene.points[:, 2]
        lengths = np.linalg.norm(leaving, axis=1) * np.linalg.norm(arriving, axis=1)
        self._smooth_end = (leaving * arriving).sum(1) > 0.999 * lengths + 1e-12
        # What lies on or past the edge of the canvas stays there, or a gap would open.
        self._free = (scene.points > 0) & (scene.points < (scene.width, scene.height))

    def pose(self, move: Floats) -> Floats:
        """The points after a move."""
        move = np.ascontiguousarray(move, np.float32)
        return _pose(self._rest, move, self._following, self._lines, self._smooth_end, self._free)

    def pull_back(self, gradient: Floats) -> Floats:
        """The gradient of a move, from that of the points."""
        return _pull_back(gradient, self._following, self._lines, self._free)


@inline
def _at(points: Floats, curve: int, index: int) -> complex:
    return complex(points[curve, index, 0], points[curve, index, 1])


@inline
def _put(points: Floats, curve: int, index: int, value: complex) -> None:
    points[curve, index, 0], points[curve, index, 1] = value.real, value.imag


@inline
def _size(vector: complex) -> float:
    return float(np.sqrt(vector.real**2 + vector.imag**2)) + 1e-9


@kernel
def _pose(rest: Floats, move: Floats, following: Ints, lines: Bools, smooth_end: Bools, free: Bools) -> Floats:
    points = np.empty_like(rest)
    for curve in range(len(rest)):
        after = following[curve]
        for axis in range(2):
            start, end = move[curve, 0, axis] * free[curve, 0, axis], move[after, 0, axis] * free[after, 0, axis]
            if lines[curve]:
                first, second = (2 * start + end) / 3, (start + 2 * end) / 3
            else:
                first = start + move[curve, 1, axis] * free[curve, 1, axis]
                second = end + move[curve, 2, axis] * free[curve, 2, axis]
            points[curve, 0, axis] = rest[curve, 0, axis] + start
            points[curve, 1, axis] = rest[curve, 1, axis] + first
            points[curve, 2, axis] = rest[curve, 2, axis] + second
    for curve in range(len(rest)):
        after = following[curve]
        if smooth_end[curve]:
            anchor = _at(points, after, 0)
            arriving, leaving = anchor - _at(points, curve, 2), _at(points, after, 1) - anchor
            tangent = arriving if lines[curve] else leaving if lines[after] else arriving + leaving
            if not lines[curve]:
                _put(points, curve, 2, anchor - tangent * (_size(arriving) / _size(tangent)))
            if not lines[after]:
                _put(points, after, 1, anchor + tangent * (_size(leaving) / _size(tangent)))
    return points


@kernel
def _pull_back(gradient: Floats, following: Ints, lines: Bools, free: Bools) -> Floats:
    pulled = np.zeros_like(gradient)
    for curve in range(len(gradient)):
        after = following[curve]
        for axis in range(2):
            first, second = gradient[curve, 1, axis], gradient[curve, 2, axis]
            if lines[curve]:
                first, second = (2 * first + second) / 3, (first + 2 * second) / 3
            else:
                pulled[curve, 1, axis] = first * free[curve, 1, axis]
                pulled[curve, 2, axis] = second * free[curve, 2, axis]
            pulled[curve, 0, axis] += (gradient[curve, 0, axis] + first) * free[curve, 0, axis]
            pulled[after, 0, axis] += second * free[after, 0, axis]
    return pulled

"""Moves the curves' points until their drawing matches the picture. Lines stay lines, and joins stay smooth."""

import numpy as np

from core.system.arrays import Bools, Floats, Ints
from core.system.threads import inline, kernel
from core.vector.flatten import bernstein
from core.vector.inks.chains import OUTSIDE
from core.vector.inks.residual import Band, draw_edge, subtract_drawing, wanted_shift
from core.vector.inks.segments import Curves, point_on
from core.vector.plane import dot, unit
from core.vector.trace.fit import Points

_RATE, _MOMENTUM, _DAMPING, _LEASH = 0.7, 0.45, 0.08, 1.6
_LEVEL_RISE, _LEVEL_SLOPE = 0.3, 0.06
"""A line is made level if it rises by less than this many pixels, plus its tolerance, and at less than that slope."""
_FREE, _HORIZONTAL, _VERTICAL = range(3)


def node_numbers(curves: Curves) -> tuple[Ints, Ints]:
    """(curves, 2): a number for each curve's start and end, the same wherever curves meet; and each one's successor."""
    count, first, last = len(curves.points), curves.starts[:-1], curves.starts[1:] - 1
    closed, following = curves.ends[:, 0] < 0, np.arange(1, count + 1)
    following[last] = np.where(closed, first, last)
    nodes = np.column_stack([np.arange(count), following])
    nodes[first[~closed], 0], nodes[last[~closed], 1] = (count + curves.ends[~closed]).T
    return nodes, following


def polished(curves: Curves, band: Band | None, tolerances: Floats, steps: int) -> Curves:
    """Without a band, the points are only made to keep the rules."""
    (nodes, following), points = node_numbers(curves), curves.points.copy()
    counts = np.diff(curves.starts)
    sides, chords = np.repeat(curves.sides, counts, axis=0), points[:, 3] - points[:, 0]
    border = (sides == OUTSIDE).any(1)
    pinned = np.zeros((nodes.max() + 1, 2), bool)
    pinned[nodes[border & (chords.real == 0)], 0] = pinned[nodes[border & (chords.imag == 0)], 1] = True
    # A piece so short that polishing can turn it right round must not steer a far longer neighbour.
    shorter, longer = np.sort(np.abs([chords, chords[following]]), axis=0)
    curves = curves._replace(is_smooth=curves.is_smooth & ((shorter > 2 * _LEASH) | (longer < 15 * shorter)))
    if band is None:
        # Nothing would bring a long curve back, once a short neighbour had swung its handle round.
        arriving, leaving = points[:, 3] - points[:, 2], (points[:, 1] - points[:, 0])[following]
        reach = np.maximum(np.abs(arriving) * ~curves.is_line, np.abs(leaving) * ~curves.is_line[following])
        swing = np.abs(np.angle(arriving * leaving.conj())) * reach
        curves = curves._replace(is_smooth=curves.is_smooth & (swing < _LEASH))
    rules = nodes, following, curves.is_line, curves.is_smooth, pinned
    levels = np.zeros(len(points), np.int64)
    for last_round in (False, True):
        if last_round:
            extents = np.abs((points[:, 3] - points[:, 0]).view(float).reshape(-1, 2))
            rise = np.minimum(_LEVEL_RISE + np.repeat(tolerances, counts), _LEVEL_SLOPE * extents.max(1))
            levels = np.where(curves.is_line & (extents.min(1) < rise), _HORIZONTAL + extents.argmax(1), _FREE)
        _obey(points, *rules, levels)
        if band is not None:
            _descend(points, curves.points, sides, band, *rules, levels, steps // 2)
    for _ in range(3):
        _obey(points, *rules, levels)
    return curves._replace(points=points)


@inline
def _pieces(curve: Points) -> int:
    return 3 + int(abs(curve[1] - curve[0]) + abs(curve[2] - curve[1]) + abs(curve[3] - curve[2]))


@kernel
def _descend(
    points: Points, rest: Points, sides: Ints, band: Band, nodes: Ints, following: Ints, is_line: Bools,
    is_smooth: Bools, pinned: Bools, levels: Ints, steps: int,
) -> None:  # fmt: skip
    """Each point takes the mean of the shifts that are wanted along its curves, by its own normal equations."""
    count, known = len(points), len(pinned)
    speeds = np.zeros(known + 2 * count, np.complex128)
    for _ in range(steps):
        band.grounds[:] = 0
        for curve in range(count):
            pieces, start = 1 if is_line[curve] else _pieces(points[curve]), points[curve, 0]
            for piece in range(pieces):
                end = point_on(points[curve], (piece + 1) / pieces)
                draw_edge(band, start, end, sides[curve, 0], sides[curve, 1])
                start = end
        subtract_drawing(band)
        sums = np.zeros((len(speeds), 5))
        for curve in range(count):
            pieces, start = 0 if OUTSIDE in sides[curve] else _pieces(points[curve]), points[curve, 0]
            owners = nodes[curve, 0], known + 2 * curve, known + 2 * curve + 1, nodes[curve, 1]
            for piece in range(pieces):
                end, t = point_on(points[curve], (piece + 1) / pieces), (piece + 0.5) / pieces
                normal, length = -1j * unit(end - start), abs(end - start)
                shift = wanted_shift(band, 0.5 * (start + end), sides[curve, 0], sides[curve, 1])
                weights = (1 - t, 0.0, 0.0, t) if is_line[curve] else bernstein(t)
                for index in range(4):
                    x, y, row = (
                        length * weights[index] * normal.real,
                        length * weights[index] * normal.imag,
                        owners[index],
                    )
                    sums[row, 0], sums[row, 1] = sums[row, 0] + x * shift, sums[row, 1] + y * shift
                    sums[row, 2], sums[row, 3] = sums[row, 2] + x * normal.real, sums[row, 3] + x * normal.imag
                    sums[row, 4] += y * normal.imag
                start = end
        for row in range(len(speeds)):
            damping = _DAMPING * (sums[row, 2] + sums[row, 4]) + 0.05
            xx, xy, yy = sums[row, 2] + damping, sums[row, 3], sums[row, 4] + damping
            step = complex(yy * sums[row, 0] - xy * sums[row, 1], xx * sums[row, 1] - xy * sums[row, 0]) / (
                xx * yy - xy * xy
            )
            if row < known:
                step = complex(step.real * (not pinned[row, 0]), step.imag * (not pinned[row, 1]))
            speeds[row] = _MOMENTUM * speeds[row] + _RATE * step
        for curve in range(count):
            owners = nodes[curve, 0], known + 2 * curve, known + 2 * curve + 1, nodes[curve, 1]
            for index in range(4):
                move = points[curve, index] + speeds[owners[index]] - rest[curve, index]
                leash = _LEASH if index in (0, 3) else _LEASH + 0.1 * abs(rest[curve, 3] - rest[curve, 0])
                points[curve, index] = rest[curve, index] + move * min(1.0, leash / (abs(move) + 1e-9))
        _obey(points, nodes, following, is_line, is_smooth, pinned, levels)


@kernel
def _obey(
    points: Points, nodes: Ints, following: Ints, is_line: Bools, is_smooth: Bools, pinned: Bools, levels: Ints
) -> None:
    places = np.zeros(len(pinned), np.complex128)
    for curve in range(len(points)):
        places[nodes[curve, 0]], places[nodes[curve, 1]] = points[curve, 0], points[curve, 3]
    for curve in range(len(points)):
        a, b, axis = nodes[curve, 0], nodes[curve, 1], int(levels[curve] == _HORIZONTAL)
        if levels[curve] != _FREE and not (pinned[a, axis] and pinned[b, axis]):
            way = 1j if axis else 1 + 0j
            rise, share = (
                dot(places[b] - places[a], way) * way,
                0.0 if pinned[a, axis] else 1.0 if pinned[b, axis] else 0.5,
            )
            places[a], places[b] = places[a] + share * rise, places[b] - (1 - share) * rise
    for curve in range(len(points)):
        start, end = places[nodes[curve, 0]], places[nodes[curve, 1]]
        points[curve, 0], points[curve, 3] = start, end
        if is_line[curve]:
            points[curve, 1], points[curve, 2] = (2 * start + end) / 3, (start + 2 * end) / 3
    for curve in range(len(points)):
        after, node = following[curve], points[curve, 3]
        if is_smooth[curve]:
            arriving, leaving = node - points[curve, 2], points[after, 1] - node
            way = unit(
                arriving
                if is_line[curve]
                else leaving
                if is_line[after]
                else arriving * abs(arriving) + leaving * abs(leaving)
            )
            if not is_line[curve]:
                points[curve, 2] = node - way * max(dot(arriving, way), 0.1 * abs(node - points[curve, 0]))
            if not is_line[after]:
                points[after, 1] = node + way * max(dot(leaving, way), 0.1 * abs(points[after, 3] - node))

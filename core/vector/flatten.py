"""Cubic curves to straight edges, and gradients back from the edges to the curves."""

import math

import numpy as np

from core.system.arrays import Floats, Ints
from core.system.threads import inline, kernel
from core.vector.edges import OFF_GRID

_TOLERANCE, _SINGLE_TOLERANCE = 0.13, 0.05
"""The furthest a chord strays from its curve, in pixels. Where there are several, they are moved to straddle it."""
_MOST_EDGES = 256


@inline
def bernstein(t: float) -> tuple[float, float, float, float]:
    """The weights of a cubic's four control points."""
    s = 1.0 - t
    return s * s * s, 3.0 * s * s * t, 3.0 * s * t * t, t * t * t


@kernel
def flatten(points: Floats, following: Ints) -> tuple[Floats, Ints]:
    """Curves (C, 3, 2) to edges (E, 2, 2), and where each curve's edges start."""
    starts = np.zeros(len(points) + 1, np.int64)
    for curve in range(len(points)):
        early = late = 0.0
        for axis in range(2):
            a, b, c = points[curve, 0, axis], points[curve, 1, axis], points[curve, 2, axis]
            early += (a - 2.0 * b + c) ** 2
            late += (b - 2.0 * c + points[following[curve], 0, axis]) ** 2
        # Wang's bound on the number of equal steps.
        sag = 0.75 * math.sqrt(max(early, late))
        starts[curve + 1] = (
            starts[curve] + 1 + max(int(min(math.sqrt(sag / _TOLERANCE), _MOST_EDGES)), int(sag > _SINGLE_TOLERANCE))
        )

    edges = np.empty((starts[-1], 2, 2), np.float32)
    for curve in range(len(points)):
        first, count = starts[curve], starts[curve + 1] - starts[curve]
        for axis in range(2):
            a, b, c = points[curve, 0, axis], points[curve, 1, axis], points[curve, 2, axis]
            d = points[following[curve], 0, axis]
            edges[first, 0, axis], edges[first + count - 1, 1, axis] = a + OFF_GRID, d + OFF_GRID
            for step in range(1, count):
                wa, wb, wc, wd = bernstein(step / count)
                # Outwards, by as much as gives back the area that the chords cut off.
                bulge = ((count - step) * (a - 2 * b + c) + step * (b - 2 * c + d)) / (2 * count * count * (count - 1))
                value = wa * a + wb * b + wc * c + wd * d - bulge + OFF_GRID
                edges[first + step - 1, 1, axis] = edges[first + step, 0, axis] = value
    return edges, starts


@kernel
def unflatten(edge_gradient: Floats, starts: Ints, following: Ints) -> Floats:
    """The gradient of the control points (C, 3, 2), from that of the edges.

    A single edge ignores its curve's handles, yet moving them would bend it. So this is the gradient of the
    curve itself: the pull is taken to vary linearly along each edge, and is integrated by Gauss's rule.
    """
    gradient = np.zeros((len(following), 3, 2), np.float32)
    for curve in range(len(following)):
        first, count = starts[curve], starts[curve + 1] - starts[curve]
        for step in range(count):
            # Most edges are hidden, or in another core's rows.
            edge = first + step
            idle = edge_gradient[edge, 0, 0] == 0 and edge_gradient[edge, 0, 1] == 0
            if idle and edge_gradient[edge, 1, 0] == 0 and edge_gradient[edge, 1, 1] == 0:
                continue
            for side in (-0.5, 0.5):
                wa, wb, wc, wd = bernstein((step + 0.5 + side / math.sqrt(3.0)) / count)
                for axis in range(2):
                    on_start, on_end = edge_gradient[edge, 0, axis], edge_gradient[edge, 1, axis]
                    pull = 0.5 * (on_start + on_end) + side * math.sqrt(3.0) * (on_end - on_start)
                    gradient[curve, 0, axis] += wa * pull
                    gradient[curve, 1, axis] += wb * pull
                    gradient[curve, 2, axis] += wc * pull
                    gradient[following[curve], 0, axis] += wd * pull
    return gradient


@kernel
def extents_of(edges: Floats, starts: Ints, width: int, rows: int) -> Floats:
    """Of each run of edges: its least and greatest y, and the most pixels of a band of that size that they cross."""
    extents = np.empty((len(starts) - 1, 3))
    for run in range(len(extents)):
        low = high = edges[starts[run], 0, 1]
        crossed = 0.0
        for edge in range(starts[run], starts[run + 1]):
            low, high = min(low, edges[edge, 1, 1]), max(high, edges[edge, 1, 1])
            across, down = abs(edges[edge, 1, 0] - edges[edge, 0, 0]), abs(edges[edge, 1, 1] - edges[edge, 0, 1])
            crossed += min(across, width) + 2 * min(down, rows) + 6
        extents[run, 0], extents[run, 1], extents[run, 2] = low, high, crossed
    return extents

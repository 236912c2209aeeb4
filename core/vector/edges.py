"""The arithmetic of one straight edge in one pixel.

These functions take and return scalars and hold no loops or allocations, so a CUDA kernel can call them as they are.
"""

import math

from core.system.threads import inline

FAR = 1e30
OFF_GRID = 1 / 1024
"""Coverage has a kink where an edge lies on a pixel boundary, so every edge is shifted by this much."""


@inline
def reciprocal(delta: float) -> float:
    """1 / delta, huge where the edge does not move along this axis."""
    return 1.0 / delta if abs(delta) > 1e-12 else 1e12


@inline
def within(origin: float, inverse: float, low: float, high: float, begin: float, end: float) -> tuple[float, float]:
    """Narrow the part `begin`..`end` of an edge to where one of its coordinates lies in `low`..`high`."""
    first, second = (low - origin) * inverse, (high - origin) * inverse
    begin = max(begin, min(first, second))
    return begin, max(begin, min(end, max(first, second)))


@inline
def cells(first: float, second: float, low: int, high: int) -> tuple[int, int]:
    """The half-open range of pixels between two coordinates, each clamped to `low`..`high`."""
    return math.floor(min(max(min(first, second), low), high)), math.floor(min(max(first, second, low), high)) + 1


@inline
def swept(x: float, dx: float, dy: float, column: int, begin: float, end: float) -> tuple[float, float]:
    """What a piece of an edge adds to the winding of its own pixel, and then to all pixels on its right."""
    height = (end - begin) * dy
    past = min(max(x + 0.5 * (begin + end) * dx - column, 0.0), 1.0)
    return height * (1.0 - past), height * past


@inline
def leverage(begin: float, end: float) -> tuple[float, float]:
    """How much of the area that a piece sweeps is owed to a move of the edge's start, and of its end."""
    on_end = 0.5 * (end - begin) * (end + begin)
    return end - begin - on_end, on_end


@inline
def coverage(winding: float, even_odd: bool) -> tuple[float, float]:
    """A pixel's coverage from its mean winding number, and the derivative."""
    if even_odd:
        winding -= 2.0 * math.floor(0.5 * winding + 0.5)
    return min(abs(winding), 1.0), math.copysign(1.0 * (abs(winding) < 1.0 - 1e-5), winding)

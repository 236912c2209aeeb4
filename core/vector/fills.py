"""Where a pixel lies along a path's gradient."""

import math
from typing import NamedTuple

from core.system.arrays import Floats, Ints
from core.system.threads import inline
from core.vector.scene import LINEAR, REFLECT, REPEAT


class Fills(NamedTuple):
    """The arrays of a `Scene` that say how its paths are filled, in a form that kernels take."""

    colours: Floats
    offsets: Floats
    stop_starts: Ints
    kinds: Ints
    spreads: Ints
    frames: Floats
    foci: Floats


@inline
def position(u: float, v: float, focus_u: float, focus_v: float, kind: int, spread: int) -> float:
    """The offset along a gradient of the point `u`, `v` of its own frame."""
    if kind == LINEAR:
        t = u
    else:
        u, v = u - focus_u, v - focus_v
        towards, room = u * focus_u + v * focus_v, 1.0 - focus_u**2 - focus_v**2
        t = (towards + math.sqrt(towards**2 + (u * u + v * v) * room)) / room
    if spread == REPEAT:
        return t - math.floor(t)
    if spread == REFLECT:
        return abs(t - 2.0 * math.floor(0.5 * t + 0.5))
    return t


@inline
def between_stops(t: float, offsets: Floats, first: int, end: int) -> tuple[int, int, float]:
    """The stops on either side of `t`, and the share of the second. Past either end they are the same stop."""
    after = first
    while after < end and offsets[after] <= t:
        after += 1
    if not first < after < end:
        stop = max(first, after - 1)
        return stop, stop, 0.0
    return after - 1, after, (t - offsets[after - 1]) / (offsets[after] - offsets[after - 1])

"""One stroke's gain, and the search for a better stroke nearby.

Strokes are opaque polygons here. By Green's theorem, running sums along each pixel row give a stroke's best colour and
the squared error that it would remove from its outline alone, whatever its area.
"""

import math
from typing import NamedTuple

import numpy as np

from core.paint.geometry import ANGLE, BEND, COLUMNS, CORNERS, LENGTH, TAPER, WIDTH, X, Y, outline, pixel_after
from core.system.arrays import Floats
from core.system.threads import inline, kernel

WEIGHT, SLACK = 3, 4
"""Channels of the running sums, after the weighted target's three."""
MIN_WIDTH = 1.6
MIN_ELONGATION = 1.7
"""Length over width. Anything stubbier reads as a tile, not as a stroke."""
MOST_BEND, LEAST_TAPER, MOST_TAPER = 0.25, 0.2, 0.8


class Limits(NamedTuple):
    """The strokes that a painter is willing to make."""

    finest: Floats
    """(H, W): the least width of a stroke that is centred there."""
    widest: float
    elongation: float
    curved: bool
    """Whether they bend and taper."""
    flow: Floats
    """(H, W): the angle that they should have."""
    astray: float
    """The share of its gain that a stroke forfeits by lying across the flow."""
    tolerance: float
    """The squared error that is not worth painting over."""


def rectangles(shape: tuple[int, ...]) -> Limits:
    """Of any size."""
    finest = np.full(shape, MIN_WIDTH, np.float32)
    return Limits(finest, math.inf, MIN_ELONGATION, False, np.zeros_like(finest), 0.0, 0.0)


@kernel
def score(stroke: Floats, sums: Floats, corners: Floats) -> tuple[float, float, float, float]:
    """The error that the stroke would remove, and the colour with which it does. Leaves its outline in `corners`."""
    outline(stroke, 0.0, corners)
    red = green = blue = weight = slack = 0.0
    height, width = sums.shape[0], sums.shape[1] - 1
    for edge in range(CORNERS):
        x, y = corners[edge, 0], corners[edge, 1]
        first, last = pixel_after(y, height), pixel_after(corners[edge + 1, 1], height)
        if first == last:
            continue
        slope, sign = (corners[edge + 1, 0] - x) / (corners[edge + 1, 1] - y), 1.0 if last > first else -1.0
        for row in range(min(first, last), max(first, last)):
            r, c = np.uint32(row), np.uint32(pixel_after(x + slope * (row + 0.5 - y), width))
            red += sign * sums[r, c, 0]
            green += sign * sums[r, c, 1]
            blue += sign * sums[r, c, 2]
            weight += sign * sums[r, c, WEIGHT]
            slack += sign * sums[r, c, SLACK]
    if weight <= 1e-3:
        return 0.0, 0.0, 0.0, 0.0
    gain = slack + (red * red + green * green + blue * blue) / weight
    return gain, 0.5 + red / weight, 0.5 + green / weight, 0.5 + blue / weight


@inline
def _under(stroke: Floats, field: Floats) -> float:
    return float(field[pixel_after(stroke[Y], len(field) - 1), pixel_after(stroke[X], field.shape[1] - 1)])


@inline
def merit(stroke: Floats, sums: Floats, limits: Limits, corners: Floats) -> float:
    """Its gain, less what it forfeits."""
    across = math.sin(stroke[ANGLE] - _under(stroke, limits.flow))
    return score(stroke, sums, corners)[0] * (1 - limits.astray * across * across)


@inline
def _confine(stroke: Floats, limits: Limits) -> None:
    finest = _under(stroke, limits.finest)
    stroke[LENGTH] = max(stroke[LENGTH], finest * limits.elongation)
    stroke[WIDTH] = max(min(stroke[WIDTH], stroke[LENGTH] / limits.elongation, limits.widest), finest)
    if stroke[TAPER] < 0:
        stroke[ANGLE], stroke[BEND], stroke[TAPER] = stroke[ANGLE] + math.pi, -stroke[BEND], -stroke[TAPER]
    # A stubby stroke that bent as far as a long one would be a chevron.
    bend = MOST_BEND * min(1.0, stroke[LENGTH] / (5 * stroke[WIDTH])) * limits.curved
    bend, taper = min(max(stroke[BEND], -bend), bend), min(max(stroke[TAPER], LEAST_TAPER), MOST_TAPER) * limits.curved
    if bend != stroke[BEND]:
        # Straightened, it keeps to its mean course.
        across = (stroke[BEND] - bend) * stroke[LENGTH] / 3
        stroke[X] -= across * math.sin(stroke[ANGLE])
        stroke[Y] += across * math.cos(stroke[ANGLE])
    stroke[WIDTH] = max(finest, stroke[WIDTH] * (1 - max(stroke[TAPER] - taper, 0.0) / 3))
    stroke[BEND], stroke[TAPER] = bend, taper


@inline
def _move(stroke: Floats, move: int, size: float) -> None:
    """Its ends, its sides, its angle, its bend or its taper, by a signed step."""
    along = across = 0.0
    side = 0.5 if move % 2 else -0.5
    if move < 2:
        step = math.copysign(max(abs(size) * stroke[LENGTH], 0.7), size)
        stroke[LENGTH] += step
        along = side * step
    elif move < 4:
        step = math.copysign(max(abs(size) * stroke[WIDTH], 0.5), size)
        stroke[WIDTH] += step
        across = side * step
    elif move == 4:
        stroke[ANGLE] += 2 * size * stroke[WIDTH] / stroke[LENGTH]
    elif move == 5:
        stroke[BEND] += 1.5 * size * stroke[WIDTH] / stroke[LENGTH]
        across = -0.5 * size * stroke[WIDTH]
    else:
        stroke[TAPER] += size if size > 0 or stroke[TAPER] > LEAST_TAPER + 0.01 else 2 * size - LEAST_TAPER
    cos, sin = math.cos(stroke[ANGLE]), math.sin(stroke[ANGLE])
    stroke[X] += along * cos - across * sin
    stroke[Y] += along * sin + across * cos


@kernel
def climb(stroke: Floats, sums: Floats, limits: Limits, rounds: int) -> float:
    """Move the stroke uphill, by steps that shrink every round. Returns its merit."""
    trial, corners = np.empty(COLUMNS, np.float32), np.empty((CORNERS + 1, 2))
    _confine(stroke, limits)
    best = merit(stroke, sums, limits, corners)
    size = 0.3
    for _ in range(rounds):
        for move in range(COLUMNS if limits.curved else BEND):
            for sign in (1.0, -1.0):
                for index in range(COLUMNS):
                    trial[index] = stroke[index]
                _move(trial, move, sign * size)
                _confine(trial, limits)
                gain = merit(trial, sums, limits, corners)
                if gain > best:
                    best = gain
                    for index in range(COLUMNS):
                        stroke[index] = trial[index]
                    break
        size *= 0.7
    return best


@kernel
def climb_each(
    share: int, shares: int, strokes: Floats, gains: Floats, sums: Floats, limits: Limits, rounds: int
) -> None:
    """`climb`, for one core's share of the strokes."""
    for index in range(share * len(strokes) // shares, (share + 1) * len(strokes) // shares):
        gains[index] = climb(strokes[index], sums, limits, rounds)

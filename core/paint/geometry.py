"""What a stroke covers.

A stroke is a row of x, y, length, width, angle in radians, bend and taper. At `u`, from -1 where the brush lands to 1
where it lifts, its spine lies `bend * length * u**2` to one side. It has then lost `taper * ((1 + u) / 2)**2`
of its width.
"""

import math

import numpy as np

from core.system.arrays import Floats, Ints
from core.system.threads import inline

X, Y, LENGTH, WIDTH, ANGLE, BEND, TAPER = range(COLUMNS := 7)
_PIECES = 4
CORNERS = 2 * _PIECES + 2


def completed(strokes: Floats) -> Floats:
    """Rows that end at their angle, as straight strokes of even width."""
    return np.pad(strokes, [*[(0, 0)] * (strokes.ndim - 1), (0, COLUMNS - strokes.shape[-1])])


@inline
def narrowing(u: float) -> float:
    """The share of its taper that a stroke has there."""
    return 0.25 * (1 + u) * (1 + u)


@inline
def outline(stroke: Floats, margin: float, corners: Floats) -> None:
    """Fill `corners` (CORNERS + 1, 2) with the stroke's closed polygon, grown by the margin."""
    cos, sin, sag = math.cos(stroke[ANGLE]), math.sin(stroke[ANGLE]), stroke[BEND] * stroke[LENGTH]
    for step in range(_PIECES + 1):
        u = 2 * step / _PIECES - 1
        along, half = u * (stroke[LENGTH] / 2 + margin), stroke[WIDTH] / 2 * (1 - stroke[TAPER] * narrowing(u)) + margin
        for corner, across in ((step, sag * u * u - half), (CORNERS - 1 - step, sag * u * u + half)):
            corners[corner, 0] = stroke[X] + along * cos - across * sin
            corners[corner, 1] = stroke[Y] + along * sin + across * cos
    corners[CORNERS, 0], corners[CORNERS, 1] = corners[0, 0], corners[0, 1]


@inline
def pixel_after(place: float, limit: int) -> int:
    """The first row or column whose centre is past that place."""
    return int(min(max(place + 0.5, 0.0), limit))


@inline
def rows_of(corners: Floats, height: int) -> tuple[int, int]:
    """The half-open range of pixel rows whose centres the polygon can hold."""
    low = high = corners[0, 1]
    for corner in range(CORNERS):
        low, high = min(low, corners[corner, 1]), max(high, corners[corner, 1])
    return pixel_after(low, height), pixel_after(high, height)


@inline
def spans_of(corners: Floats, row: int, width: int, columns: Ints) -> int:
    """Fill `columns` with the start and the stop of each run of the row inside the polygon. Returns how many runs."""
    found, y = 0, row + 0.5
    for edge in range(CORNERS):
        above, below = corners[edge, 1] - y, corners[edge + 1, 1] - y
        if (above < 0) != (below < 0):
            x = corners[edge, 0] + (corners[edge + 1, 0] - corners[edge, 0]) * above / (above - below)
            column, place = pixel_after(x, width), found
            while place and columns[place - 1] > column:
                columns[place], place = columns[place - 1], place - 1
            columns[place] = column
            found += 1
    return found // 2

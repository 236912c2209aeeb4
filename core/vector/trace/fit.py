"""Fits lines and smooth cubics to a closed run of points (Schneider's method). Points are complex numbers here."""

import numpy as np
from numpy.typing import NDArray

from core.system.arrays import Bools, Floats
from core.system.threads import inline, kernel
from core.vector.flatten import bernstein
from core.vector.plane import dot, unit

Points = NDArray[np.complex128]

_CORNER_COSINE = 0.5


@kernel
def fit_loop(points: Points, tolerances: Floats) -> Points:
    """Curves (N, 3) that pass each point within its tolerance."""
    count = len(points)
    corners = _corners(points, tolerances)
    smooth = points.copy()
    for _ in range(2):
        before = smooth.copy()
        for index in range(count):
            if not corners[index]:
                smooth[index] = 0.25 * (before[index - 1] + 2 * before[index] + before[(index + 1) % count])
    breaks = [int(index) for index in np.flatnonzero(corners)]
    if not breaks:
        breaks.append(int(np.argmax(np.abs(smooth - smooth.mean()))))
    if len(breaks) == 1:
        breaks.append(breaks[0] + count // 2)
    breaks.append(breaks[0] + count)

    # Three laps, so that no run wraps around.
    ring = np.concatenate((smooth, smooth, smooth))
    allowed, sharp = np.concatenate((tolerances, tolerances, tolerances)), np.concatenate((corners, corners, corners))
    runs = [(breaks[index - 1], breaks[index]) for index in range(len(breaks) - 1, 0, -1)]
    curves, times = np.empty((count, 3), np.complex128), np.empty(count + 1)
    made = 0
    while runs:
        first, last = runs.pop()
        start, chord = ring[first], ring[last] - ring[first]
        if sharp[first] and sharp[last] and _is_line(ring, allowed, first, last):
            curves[made, 0], curves[made, 1], curves[made, 2] = start, start + chord / 3, start + 2 * chord / 3
        else:
            reach = min(4, max(1, count // 8))
            ahead = min(reach, last - first)
            leave = ring[first + ahead] - start if sharp[first] else ring[first + reach] - ring[first + count - reach]
            enter = ring[last - ahead] - ring[last] if sharp[last] else ring[last - reach] - ring[last + reach]
            run = ring[first : last + 1]
            worst = _fit_cubic(run, allowed[first : last + 1], unit(leave), unit(enter), times, curves[made])
            if worst:
                runs.append((first + worst, last))
                runs.append((first, first + worst))
                continue
        made += 1
    return curves[:made]


@inline
def _corners(points: Points, tolerances: Floats) -> Bools:
    """Where the outline turns sharply, and does not go on turning as a small round shape does."""
    count = len(points)
    cosines = np.empty(count)
    for index in range(count):
        reach = max(2, min(int(2.5 + 3 * tolerances[index]), count // 6))
        before, after = points[index] - points[index - reach], points[(index + reach) % count] - points[index]
        cosines[index] = dot(unit(before), unit(after))
    corners = cosines < (_CORNER_COSINE if count >= 24 else -0.3)
    for index in range(count):
        for step in range(1, 4):
            if cosines[index - step] <= cosines[index] or cosines[(index + step) % count] < cosines[index]:
                corners[index] = False
    return corners


@inline
def _is_line(ring: Points, allowed: Floats, first: int, last: int) -> bool:
    normal = 1j * unit(ring[last] - ring[first])
    bulge = 0.0
    for index in range(first + 1, last):
        offset = dot(ring[index] - ring[first], normal)
        if abs(offset) > allowed[index] + 0.3:
            return False
        bulge += offset / allowed[index]
    # Corners are found half a pixel inside, so some bulge is no sign of a curve.
    return abs(bulge) < (0.85 if last - first > 12 else 0.4) * (last - first)


@kernel
def _fit_cubic(run: Points, allowed: Floats, leave: complex, enter: complex, times: Floats, curve: Points) -> int:
    """Fit one cubic with the given end directions. Returns 0, or the point at which the run must be split."""
    count, start, end = len(run), run[0], run[-1]
    times[0] = 0.0
    for index in range(1, count):
        times[index] = times[index - 1] + abs(run[index] - run[index - 1])
    arc = times[count - 1] + 1e-9
    for index in range(count):
        times[index] /= arc
    worst = 0
    for _ in range(4):
        aa = ab = bb = ax = bx = 0.0
        for index in range(count):
            w0, w1, w2, w3 = bernstein(times[index])
            rest = run[index] - (w0 + w1) * start - (w2 + w3) * end
            aa, ab, bb = aa + w1 * w1, ab + w1 * w2 * dot(leave, enter), bb + w2 * w2
            ax, bx = ax + w1 * dot(leave, rest), bx + w2 * dot(enter, rest)
        determinant = aa * bb - ab * ab + 1e-9
        out = min(max((ax * bb - bx * ab) / determinant, 0.15 * arc), 0.6 * arc)
        back = min(max((bx * aa - ax * ab) / determinant, 0.15 * arc), 0.6 * arc)
        first, second = start + out * leave, end + back * enter
        curve[0], curve[1], curve[2] = start, first, second
        worst, largest = 0, 1.0
        for index in range(1, count - 1):
            t = times[index]
            w0, w1, w2, w3 = bernstein(t)
            miss = w0 * start + w1 * first + w2 * second + w3 * end - run[index]
            speed = 3 * ((1 - t) ** 2 * (first - start) + 2 * t * (1 - t) * (second - first) + t * t * (end - second))
            times[index] = min(max(t - dot(miss, speed) / (dot(speed, speed) + 1e-9), 0.0), 1.0)
            excess = dot(miss, miss) / allowed[index] ** 2
            if excess > largest:
                worst, largest = index, excess
        if worst == 0 or largest > 100:
            break
    return 0 if worst == 0 or count < 6 else min(max(worst, 2), count - 3)

"""Cuts each chain into the fewest lines and cubics that follow it, and tells corners from smooth joins."""

from typing import NamedTuple

import numpy as np

from core.system.arrays import Bools, Floats, Ints
from core.system.threads import inline, kernel, parallel_map
from core.vector.flatten import bernstein
from core.vector.inks.chains import Chains
from core.vector.plane import cross, dot, unit
from core.vector.trace.fit import Points

_LINE_PRICE, _CUBIC_PRICE = 14.0, 24.0
"""In variances: what a segment must take off the squared error of points that are a pixel apart."""
_ROUNDED = 0.75
"""How far from a corner the points are rounded off, in pixels."""
_SAMPLES, _MISSES = 48, 2
_LONG_LINE, _LINE_TOLERANCE = 14, 0.09
"""Renderers draw a slanted line with a slight wobble, which must not make a curve of it."""
_LONGEST_GAP = 40
_SMOOTH_TURN, _SMOOTH_SLACK = 0.3, 5.0
"""A join is smooth under this many radians, and that many tolerances over the shorter side."""


class Curves(NamedTuple):
    """The chains as runs of cubics."""

    points: Points
    """(curves, 4)."""
    is_line: Bools
    is_smooth: Bools
    """At its end."""
    starts: Ints
    sides: Ints
    ends: Ints


def fit_chains(chains: Chains, tolerances: Floats) -> Curves:
    """`tolerances` is the deviation of each chain's points."""
    cuts = np.unique(np.searchsorted(chains.starts[:-1], np.linspace(0, len(chains.points), 9)))
    parts = parallel_map(lambda n: _fit_range(chains, tolerances, cuts[n], cuts[n + 1]), range(len(cuts) - 1))
    points, flags, counts = (np.concatenate(column) for column in zip(*parts, strict=True))
    starts = np.concatenate([[0], np.cumsum(counts)])
    return Curves(points, flags[:, 0].copy(), flags[:, 1].copy(), starts, chains.sides, chains.ends)


def as_polygons(chains: Chains) -> Curves:
    """A line from each point to the next."""
    first = np.delete(np.arange(len(chains.points)), chains.starts[1:] - 1)
    start, chord = chains.points[first, None], (chains.points[first + 1] - chains.points[first])[:, None]
    flags, starts = np.ones(len(first), bool), chains.starts - np.arange(len(chains.starts))
    return Curves(start + chord * np.linspace(0, 1, 4), flags, ~flags, starts, chains.sides, chains.ends)


@inline
def point_on(curve: Points, t: float) -> complex:
    """Of a cubic's four points."""
    a, b, c, d = bernstein(t)
    return a * curve[0] + b * curve[1] + c * curve[2] + d * curve[3]


@inline
def velocity_on(curve: Points, t: float) -> complex:
    """The derivative of `point_on`."""
    return 3 * (
        (1 - t) ** 2 * (curve[1] - curve[0]) + 2 * t * (1 - t) * (curve[2] - curve[1]) + t * t * (curve[3] - curve[2])
    )


@kernel
def _fit_range(chains: Chains, tolerances: Floats, first: int, last: int) -> tuple[Points, Bools, Ints]:
    most = 2 * (chains.starts[last] - chains.starts[first])
    curves, flags = np.empty((most, 4), np.complex128), np.zeros((most, 2), np.bool_)
    counts, made = np.zeros(last - first, np.int64), 0
    for chain in range(first, last):
        points, closed = chains.points[chains.starts[chain] : chains.starts[chain + 1]], chains.ends[chain, 0] < 0
        if closed:
            start = _sharpest(points)
            points = np.concatenate((points[start:-1], points[: start + 1]))
        counts[chain - first] = count = _fit_chain(points, closed, tolerances[chain], curves[made:], flags[made:])
        made += count
    return curves[:made].copy(), flags[:made].copy(), counts


@inline
def _sharpest(points: Points) -> int:
    count, best, sharpest = len(points) - 1, 0, 2.0
    reach = max(1, min(3, count // 8))
    for index in range(count):
        before, after = points[index] - points[(index - reach) % count], points[(index + reach) % count] - points[index]
        if dot(unit(before), unit(after)) < sharpest:
            best, sharpest = index, dot(unit(before), unit(after))
    return best


@inline
def _candidates(points: Points, tolerance: float) -> Ints:
    """Where a segment may end: the corners of a close polygon (Douglas and Peucker's), never far apart on a curve."""
    chosen, spans = np.zeros(len(points), np.bool_), [(0, len(points) - 1)]
    chosen[0] = chosen[-1] = True
    while spans:
        first, last = spans.pop()
        chord, worst, farthest = points[last] - points[first], first, 0.0
        for index in range(first + 1, last):
            offset = points[index] - points[first]
            gap = offset - chord * min(max(dot(offset, chord) / (dot(chord, chord) + 1e-12), 0.0), 1.0)
            if dot(gap, gap) > farthest:
                worst, farthest = index, dot(gap, gap)
        if farthest > tolerance**2:
            chosen[worst] = True
            spans.append((first, worst))
            spans.append((worst, last))
    return np.flatnonzero(chosen)


@kernel
def _fit_chain(points: Points, closed: bool, tolerance: float, curves: Points, flags: Bools) -> int:
    """The cheapest way through the candidates, by dynamic programming. Returns the number of curves."""
    lengths = np.zeros(len(points))
    for index in range(1, len(points)):
        lengths[index] = lengths[index - 1] + abs(points[index] - points[index - 1])
    # A tiny shape is all corners, so less of it may be left out, and less error allowed.
    rounded, tolerance = min(_ROUNDED, lengths[-1] / 16), min(tolerance, 0.02 + lengths[-1] / 150)
    breaks = _candidates(points, 0.04 + 1.5 * tolerance)
    count = len(breaks)
    costs, origins, lines = np.full(count, np.inf), np.zeros(count, np.int64), np.zeros(count, np.bool_)
    fits, trial = np.empty((count, 4), np.complex128), np.empty(4, np.complex128)
    samples, times = np.empty(_SAMPLES, np.complex128), np.empty(_SAMPLES)
    costs[0] = 0
    for end in range(1, count):
        misses = 0
        for start in range(end - 1, -1, -1):
            if closed and start == 0 and end == count - 1 and count > 2:
                break
            taken, weight = _sample(points, lengths, breaks[start], breaks[end], rounded, samples, times)
            weight /= tolerance**2
            is_long = lengths[breaks[end]] - lengths[breaks[start]] > _LONG_LINE
            leniency = min(1.0, tolerance / _LINE_TOLERANCE) ** 2 if is_long else 1.0
            cost = costs[start] + _LINE_PRICE + leniency * weight * _fit_line(samples, times, taken, trial)
            is_line, bent = True, cost - costs[start]
            if cost < costs[end]:
                costs[end], origins[end], lines[end], fits[end] = cost, start, is_line, trial
            if taken >= 6 and bent > _CUBIC_PRICE:
                bent = _CUBIC_PRICE + weight * _fit_cubic(samples, times, taken, trial)
                if costs[start] + bent < costs[end]:
                    costs[end], origins[end], lines[end], fits[end] = costs[start] + bent, start, False, trial
            misses = misses + 1 if costs[start] + bent > costs[end] + 3 * _CUBIC_PRICE else 0
            if misses >= _MISSES:
                break
    order = [count - 1]
    while origins[order[-1]]:
        order.append(origins[order[-1]])
    made = 0
    curves[0], flags[0, 0] = fits[order[-1]], lines[order[-1]]
    for index in range(len(order) - 1, -1 if closed else 0, -1):
        after = fits[order[index - 1]] if index else curves[0]
        is_line, seen = lines[order[index - 1]], points[breaks[order[index]]]
        if _is_blunt(curves[made], after):
            for point in range(4):
                curves[made + 1, point] = curves[made, 3] + (after[0] - curves[made, 3]) * (point / 3)
            flags[made + 1, 0] = True
            made += 1
        else:
            flags[made, 1] = _join(curves[made], after, flags[made, 0] and is_line, seen, tolerance)
        made += 1
        if index:
            curves[made], flags[made, 0] = after, is_line
    made += not closed
    if not closed:
        _move_end(curves[0], 0, 1, points[0])
        _move_end(curves[made - 1], 3, 2, points[-1])
    return made


@inline
def _sample(
    points: Points, lengths: Floats, first: int, last: int, rounded: float, samples: Points, times: Floats
) -> tuple[int, float]:
    """Evenly spread points of a run, without its very ends. Returns how many, and the pixels that each stands for."""
    start, length = lengths[first], lengths[last] - lengths[first] + 1e-9
    margin = min(rounded, 0.25 * length)
    taken, index = min(_SAMPLES, 2 + int(min(1.5 * length, 12 + length / 8))), first
    for number in range(taken):
        along = start + margin + (length - 2 * margin) * number / (taken - 1)
        index = min(max(index, first + int((along - start) / length * (last - first)) - 2), last - 1)
        while index > first and lengths[index] > along:
            index -= 1
        while index < last - 1 and lengths[index + 1] < along:
            index += 1
        share = (along - lengths[index]) / (lengths[index + 1] - lengths[index] + 1e-12)
        samples[number], times[number] = (
            points[index] + share * (points[index + 1] - points[index]),
            (along - start) / length,
        )
    # Errors are alike along a long run, so its length counts for less than in full.
    return taken, (length - 2 * margin) / (1 + length / _LONGEST_GAP) / taken


@inline
def _fit_line(samples: Points, times: Floats, taken: int, curve: Points) -> float:
    """Returns the sum of squared errors."""
    centre, slope, spread, error = 0j, 0j, 1e-12, 0.0
    for index in range(taken):
        centre += samples[index] / taken
    for index in range(taken):
        slope, spread = slope + (samples[index] - centre) * (times[index] - 0.5), spread + (times[index] - 0.5) ** 2
    slope /= spread
    for index in range(4):
        curve[index] = centre + slope * (index / 3 - 0.5)
    for index in range(taken):
        # The miss along the line counts a little, or a hairpin would pass for one line.
        miss = samples[index] - centre - slope * (times[index] - 0.5)
        error += cross(unit(slope), miss) ** 2 + 0.05 * dot(miss, miss)
    return error


@inline
def _fit_cubic(samples: Points, times: Floats, taken: int, curve: Points) -> float:
    """All four points are free. Returns the sum of squared errors."""
    error, margin = 0.0, times[0] * abs(samples[1] - samples[0]) / (times[1] - times[0])
    for step in range(4):
        # Normal equations in powers of t - 1/2, solved by elimination.
        s0, s1, s2, s3, s4, s5, s6, r0, r1, r2, r3 = float(taken), 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0j, 0j, 0j, 0j
        for index in range(taken):
            u, point = times[index] - 0.5, samples[index] - samples[0]
            uu = u * u
            s1, s2, s3, s4, s5, s6 = s1 + u, s2 + uu, s3 + uu * u, s4 + uu * uu, s5 + uu * uu * u, s6 + uu * uu * uu
            r0, r1, r2, r3 = r0 + point, r1 + u * point, r2 + uu * point, r3 + uu * u * point
        a11, a12, a13, b1 = s2 - s1 * s1 / s0 + 1e-12, s3 - s1 * s2 / s0, s4 - s1 * s3 / s0, r1 - r0 * (s1 / s0)
        a22, a23 = s4 - s2 * s2 / s0 - a12 * a12 / a11 + 1e-12, s5 - s2 * s3 / s0 - a12 * a13 / a11
        b2 = r2 - r0 * (s2 / s0) - b1 * (a12 / a11)
        a33 = s6 - s3 * s3 / s0 - a13 * a13 / a11 - a23 * a23 / a22 + 1e-12
        c3 = (r3 - r0 * (s3 / s0) - b1 * (a13 / a11) - b2 * (a23 / a22)) * (1 / a33)
        c2 = (b2 - a23 * c3) * (1 / a22)
        c1 = (b1 - a12 * c2 - a13 * c3) * (1 / a11)
        c0 = (r0 - s1 * c1 - s2 * c2 - s3 * c3) * (1 / s0) + samples[0]
        error = 0.0
        for index in range(taken):
            u = times[index] - 0.5
            miss, speed = samples[index] - (c0 + u * (c1 + u * (c2 + u * c3))), c1 + u * (2 * c2 + 3 * u * c3)
            along = dot(miss, speed) / (dot(speed, speed) + 1e-9)
            error += dot(miss, miss) - 0.98 * along * dot(miss, speed)
            times[index] = min(max(times[index] + along * (1.0 if step == 3 else 1.6), -0.2), 1.2)
    # The times have drifted, so the curve's ends are found again from the outer samples.
    low, high = times[0] - 0.5, times[taken - 1] - 0.5
    low -= min(margin / (abs(c1 + low * (2 * c2 + 3 * low * c3)) + 1e-9), 0.3)
    high += min(margin / (abs(c1 + high * (2 * c2 + 3 * high * c3)) + 1e-9), 0.3)
    curve[0], curve[3] = c0 + low * (c1 + low * (c2 + low * c3)), c0 + high * (c1 + high * (c2 + high * c3))
    curve[1] = curve[0] + (c1 + low * (2 * c2 + 3 * low * c3)) * ((high - low) / 3)
    curve[2] = curve[3] - (c1 + high * (2 * c2 + 3 * high * c3)) * ((high - low) / 3)
    return error


@inline
def _move_end(curve: Points, end: int, handle: int, place: complex) -> None:
    curve[handle] += 0.5 * (place - curve[end])
    curve[end] = place


@inline
def _is_blunt(before: Points, after: Points) -> bool:
    """Whether an outline turns back around the end of a thin line, which must keep its width up to there."""
    arriving, leaving, gap = unit(before[3] - before[2]), unit(after[1] - after[0]), after[0] - before[3]
    width, shorter = abs(cross(arriving, gap)), min(abs(before[3] - before[0]), abs(after[3] - after[0]))
    return dot(arriving, leaving) < -0.9 and shorter > 2 and width > 0.1 + 2.5 * abs(cross(arriving, leaving))


@inline
def _join(before: Points, after: Points, both_lines: bool, seen: complex, tolerance: float) -> bool:
    """Brings two curves' ends together, at a corner where their tangents cross. Returns whether the join is smooth."""
    arriving, leaving = unit(before[3] - before[2]), unit(after[1] - after[0])
    turn, shorter = (
        np.arctan2(abs(cross(arriving, leaving)), dot(arriving, leaving)),
        min(abs(before[3] - before[0]), abs(after[3] - after[0])),
    )
    is_smooth = not both_lines and turn < min(0.8, _SMOOTH_TURN + 4 * _SMOOTH_SLACK * tolerance / (shorter + 1))
    place = 0.5 * (before[3] + after[0])
    if not is_smooth and abs(cross(arriving, leaving)) > 0.05:
        crossing = before[3] + arriving * (cross(after[0] - before[3], leaving) / cross(arriving, leaving))
        place = crossing if abs(crossing - seen) < min(0.4 * shorter + 0.3, 0.5 + turn) else place
    _move_end(before, 3, 2, place)
    _move_end(after, 0, 1, place)
    return is_smooth

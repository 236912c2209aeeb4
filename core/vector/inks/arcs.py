"""Replaces curves that follow a circle with true arcs of it."""

import cmath
import math

import numpy as np

from core.system.arrays import Bools, Floats, Ints
from core.system.threads import inline, kernel
from core.vector.inks.segments import Curves, point_on
from core.vector.plane import cross, dot, unit
from core.vector.trace.fit import Points

_SAMPLES = 8
_PART, _WHOLE = 0.4, 2.2
"""Many a curve is nearly an arc by chance, and hardly any is nearly a whole circle."""
_LEAST_SWEEP, _MOST_KINK = 0.35, 0.05
_BASE, _BY_TOLERANCE, _BY_RADIUS = 0.04, 1.6, 0.0015
"""How far from its circle a curve may stray, in pixels."""


def with_true_arcs(curves: Curves, tolerances: Floats) -> Curves:
    """A whole circle has its nodes at its four extremes, and a rounded corner is tangent to both its lines."""
    points, flags, starts = _with_arcs(curves, tolerances)
    return curves._replace(points=points, is_line=flags[:, 0].copy(), is_smooth=flags[:, 1].copy(), starts=starts)


@inline
def _samples(run: Points) -> Points:
    samples = np.empty(_SAMPLES * len(run), np.complex128)
    for index in range(len(samples)):
        samples[index] = point_on(run[index // _SAMPLES], (index % _SAMPLES + 0.5) / _SAMPLES)
    return samples


@inline
def _centre(samples: Points) -> complex:
    """By Kasa's least squares."""
    mean, xx, xy, yy, moment = samples.mean(), 0.0, 0.0, 0.0, 0j
    for point in samples - mean:
        xx, xy, yy = xx + point.real**2, xy + point.real * point.imag, yy + point.imag**2
        moment += 0.5 * dot(point, point) * point
    return mean + complex(yy * moment.real - xy * moment.imag, xx * moment.imag - xy * moment.real) / (
        xx * yy - xy * xy + 1e-12
    )


@inline
def _follows(samples: Points, centre: complex, radius: float, tolerance: float, share: float) -> bool:
    allowed = min(share * (_BASE + _BY_TOLERANCE * tolerance + _BY_RADIUS * min(radius, 100)), 0.07 * radius)
    return bool(np.abs(np.abs(samples - centre) - radius).max() < allowed)


@inline
def _sweep(run: Points, samples: Points, centre: complex) -> float:
    total, before = 0.0, run[0, 0]
    for point in samples:
        total, before = total + cmath.phase((point - centre) * (before - centre).conjugate()), point
    return total + cmath.phase((run[-1, 3] - centre) * (before - centre).conjugate())


@inline
def _write_arc(out: Points, flags: Bools, made: int, centre: complex, start: complex, sweep: float) -> int:
    pieces = max(1, math.ceil(abs(sweep) / (0.5 * math.pi) - 0.12))
    turn, handle, arm = cmath.exp(1j * sweep / pieces), 4j / 3 * math.tan(sweep / pieces / 4), start - centre
    for piece in range(made, made + pieces):
        out[piece, 0], out[piece, 1] = centre + arm, centre + arm * (1 + handle)
        arm *= turn
        out[piece, 2], out[piece, 3] = centre + arm * (1 - handle), centre + arm
        flags[piece, 0], flags[piece, 1] = False, True
    return made + pieces


@inline
def _fillet(run: Points, before: Points, after: Points) -> tuple[complex, complex, complex]:
    """The start, end and centre of the arc that touches both lines, about where the run does."""
    arriving, leaving = unit(before[3] - before[0]), unit(after[3] - after[0])
    corner = run[0, 0] + arriving * cross(run[-1, 3] - run[0, 0], leaving) / cross(arriving, leaving)
    half, middle = (
        0.5 * math.atan2(cross(arriving, leaving), dot(arriving, leaving)),
        point_on(run[len(run) // 2], 0.5 * (len(run) % 2)),
    )
    reach = 0.5 * (abs(corner - run[0, 0]) + abs(corner - run[-1, 3]))
    # Where a curve leaves a line is uncertain, and how far it cuts the corner is not.
    for _ in range(4):
        radius = reach / math.tan(half)
        miss = abs(middle - (corner - arriving * reach + 1j * arriving * radius)) - abs(radius)
        reach -= miss * abs(math.tan(half)) / (1 / math.cos(half) - 1)
    return (
        corner - arriving * reach,
        corner + leaving * reach,
        corner - arriving * reach + 1j * arriving * reach / math.tan(half),
    )


@kernel
def _with_arcs(curves: Curves, tolerances: Floats) -> tuple[Points, Bools, Ints]:
    out, flags = np.empty((4 * len(curves.points), 4), np.complex128), np.zeros((4 * len(curves.points), 2), np.bool_)
    starts, made = np.zeros_like(curves.starts), 0
    for chain in range(len(curves.sides)):
        span = slice(curves.starts[chain], curves.starts[chain + 1])
        own, is_line, is_smooth = curves.points[span].copy(), curves.is_line[span], curves.is_smooth[span]
        count, closed, tolerance, first = len(own), curves.ends[chain, 0] < 0, tolerances[chain], 0
        if closed and not is_line.all():
            samples = _samples(own)
            centre = _centre(samples)
            radius = np.abs(samples - centre).mean()
            sweep = _sweep(own, samples, centre)
            if _follows(samples, centre, radius, tolerance, _WHOLE) and abs(sweep) > 6:
                sweep = math.copysign(2 * math.pi, sweep)
                made, first = _write_arc(out, flags, made, centre, centre + radius, sweep), count
        while first < count:
            last = first
            while last + 1 < count and is_smooth[last] and not is_line[last + 1]:
                last += 1
            for end in range(last, first - 1 if not is_line[first] else last, -1):
                run, before, after = own[first : end + 1], (first - 1) % count, (end + 1) % count
                samples, start, finish = _samples(run), run[0, 0], run[-1, 3]
                lines = is_smooth[before] and is_smooth[end] and is_line[before] and is_line[after]
                is_fillet = (
                    lines
                    and abs(cross(unit(own[before, 3] - own[before, 0]), unit(own[after, 3] - own[after, 0]))) > 0.4
                )
                if is_fillet:
                    start, finish, centre = _fillet(run, own[before], own[after])
                    room = min(abs(own[before, 3] - own[before, 0]), abs(own[after, 3] - own[after, 0]))
                    if not abs(start - run[0, 0]) + abs(finish - run[-1, 3]) < 0.8 * room:
                        continue
                else:
                    middle, across = 0.5 * (start + finish), 1j * unit(finish - start)
                    centre = middle + across * dot(_centre(samples) - middle, across)
                sweep = _sweep(run, samples, centre)
                sweep += cmath.phase((finish - centre) * (start - centre).conjugate() * cmath.exp(-1j * sweep))
                kinks = abs(dot(unit(run[0, 1] - run[0, 0]), unit(start - centre))) * is_smooth[before]
                kinks = max(kinks, abs(dot(unit(run[-1, 3] - run[-1, 2]), unit(finish - centre))) * is_smooth[end])
                if (
                    _LEAST_SWEEP < abs(sweep) < 6.2
                    and (is_fillet or kinks < _MOST_KINK)
                    and _follows(samples, centre, abs(start - centre), tolerance, 1.0 if is_fillet else _PART)
                ):
                    # The lines on either side end where the arc now does.
                    own[after, 0], own[before, 3] = (finish, start) if is_fillet else (own[after, 0], own[before, 3])
                    if is_fillet and first:
                        out[made - 1, 3] = start
                    if is_fillet and not after:
                        out[starts[chain], 0] = finish
                    made = _write_arc(out, flags, made, centre, start, sweep)
                    out[made - 1, 3], flags[made - 1, 1], first = finish, is_smooth[end], end + 1
                    break
            else:
                out[made], flags[made, 0], flags[made, 1] = own[first], is_line[first], is_smooth[first]
                made, first = made + 1, first + 1
        starts[chain + 1] = made
    for curve in range(made):
        if flags[curve, 0]:
            out[curve, 1], out[curve, 2] = (
                (2 * out[curve, 0] + out[curve, 3]) / 3,
                (out[curve, 0] + 2 * out[curve, 3]) / 3,
            )
    return out[:made].copy(), flags[:made].copy(), starts

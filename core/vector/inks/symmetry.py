"""Makes mirror symmetry exact where the art has it: one half is kept, and the other is its mirror image."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import scipy

from core.system.arrays import Floats
from core.system.threads import kernel
from core.vector.inks.chains import OUTSIDE
from core.vector.inks.segments import Curves
from core.vector.plane import dot
from core.vector.trace.fit import Points

_MOST_EDGES, _MOST_AXES = 600, 6
_SLACK, _END_SLACK = 0.12, 1.0
"""How far an edge, beyond its tolerance, and its ends may be from their mirror images, in pixels."""
_SAMPLES = 12
_TIMES = np.linspace(0, 1, _SAMPLES + 1)[:, None]
_BASIS = np.hstack([(1 - _TIMES) ** 3, 3 * (1 - _TIMES) ** 2 * _TIMES, 3 * (1 - _TIMES) * _TIMES**2, _TIMES**3])


@dataclass(frozen=True)
class Edge:
    """One chain's curves, (curves, 4)."""

    curves: Points
    right: int
    left: int
    start: int
    end: int
    """Junctions, or -1 if it is closed."""

    def reversed(self) -> "Edge":
        """From the other end."""
        return Edge(self.curves[::-1, ::-1], self.left, self.right, self.end, self.start)

    @cached_property
    def samples(self) -> Points:
        """A polyline along it."""
        return np.append((self.curves @ _BASIS[:-1].T).ravel(), self.curves[-1, 3])

    @cached_property
    def moment(self) -> tuple[complex, float]:
        """Its centre of mass, and its length."""
        lengths = np.abs(np.diff(self.samples)) + 1e-12
        return complex((self.samples[1:] + self.samples[:-1]) @ lengths / (2 * lengths.sum())), float(lengths.sum())

    @property
    def heading(self) -> Floats:
        """Its chord, and its signed area over its length. All change sign when it is reversed."""
        points = self.samples - self.samples[0]
        return np.array([points[-1].real, points[-1].imag, (points[:-1].conj() @ points[1:]).imag / self.moment[1]])


def edges_of(curves: Curves) -> list[Edge]:
    """Each chain apart."""
    runs = np.split(curves.points, curves.starts[1:-1])
    return [
        Edge(run, *sides, *ends)
        for run, sides, ends in zip(runs, curves.sides.tolist(), curves.ends.tolist(), strict=True)
    ]


@dataclass(frozen=True)
class _Axis:
    normal: complex
    offset: float

    def side(self, points: Points) -> Floats:
        return (points * self.normal.conjugate()).real - self.offset

    def mirrored(self, points: Points) -> Points:
        return points - 2 * self.side(points) * self.normal


def symmetrised(edges: Sequence[Edge], tolerance: float) -> list[Edge]:
    """About upright and level axes: the whole picture's, each connected figure's, and those of the largest figures."""
    edges, slack = list(edges), _SLACK + tolerance
    if len(edges) > _MOST_EDGES:
        return edges
    inner = [number for number, edge in enumerate(edges) if OUTSIDE not in (edge.right, edge.left)]
    for normal in (1 + 0j, 1j) if inner else ():
        free, axes = set(inner), 0
        for figure in (inner, *_figures(edges, inner)):
            if (
                not free.issuperset(figure)
                or (axis := _balanced_axis([edges[n] for n in figure], normal, slack)) is None
            ):
                continue
            pairs = dict(_pairs(edges, figure, axis, slack))
            if len(pairs) == len(figure):
                axes += 1
                pairs |= dict(_pairs(edges, sorted(free - pairs.keys()), axis, slack)) if axes <= _MOST_AXES else {}
                _mirror(edges, pairs, axis)
                free -= pairs.keys()
    return edges


def _figures(edges: Sequence[Edge], numbers: Sequence[int]) -> list[list[int]]:
    joined = scipy.cluster.hierarchy.DisjointSet(numbers)
    first_at: dict[int, int] = {}
    for number in numbers:
        for junction in {edges[number].start, edges[number].end} - {-1}:
            joined.merge(number, first_at.setdefault(junction, number))
    return sorted(map(sorted, joined.subsets()), key=lambda figure: -sum(edges[n].moment[1] for n in figure))


def _balanced_axis(figure: Sequence[Edge], normal: complex, slack: float) -> _Axis | None:
    """Through its centre of mass, if that is also the middle of its extent."""
    centres, lengths = np.transpose([edge.moment for edge in figure])
    axis = _Axis(normal, float((centres @ lengths / lengths.sum() * normal.conjugate()).real))
    reach = axis.side(np.concatenate([edge.samples for edge in figure])).real
    return axis if abs(reach.min() + reach.max()) < 3 * slack and reach.max() > 1 else None


def _pairs(edges: Sequence[Edge], numbers: Sequence[int], axis: _Axis, slack: float) -> Iterator[tuple[int, int]]:
    centres, lengths = np.reshape([edges[n].moment for n in numbers], (-1, 2)).T
    gaps = np.abs(axis.mirrored(centres)[:, None] - centres) + 0.05 * np.abs(lengths[:, None] - lengths)
    for one, other in enumerate(gaps.argmin(1).tolist() if numbers else ()):
        a, b = edges[numbers[one]], edges[numbers[other]]
        if (
            one <= other
            and gaps[one, other] < _END_SLACK
            and gaps[other].argmin() == one
            and (a.start < 0) == (b.start < 0)
        ):
            image = axis.mirrored(a.samples)
            meets = a.start < 0 or np.abs(image[[0, -1], None] - b.samples[[0, -1]]).min(1).max() < _END_SLACK
            if (
                meets
                and {a.right, a.left} == {b.right, b.left}
                and _distance(image, b.samples) < min(slack, 0.06 + a.moment[1] / 400)
            ):
                yield from ((numbers[one], numbers[other]), (numbers[other], numbers[one]))


@kernel
def _distance(points: Points, polyline: Points) -> float:
    """Nearly the largest: a corner's very tip is uncertain."""
    nearest = np.full(len(points), np.inf)
    for index in range(len(polyline) - 1):
        start, chord = polyline[index], polyline[index + 1] - polyline[index]
        inverse = 1 / (dot(chord, chord) + 1e-12)
        for number in range(len(points)):
            gap = points[number] - start - chord * min(max(dot(points[number] - start, chord) * inverse, 0.0), 1.0)
            nearest[number] = min(nearest[number], dot(gap, gap))
    return max(np.sqrt(np.sort(nearest)[len(points) * 9 // 10]), np.sqrt(nearest.max()) / 3)


def _mirror(edges: list[Edge], pairs: dict[int, int], axis: _Axis) -> None:
    places: dict[int, complex] = {}
    for number, partner in pairs.items():
        edge = edges[number]
        if number == partner:
            edges[number] = replace(edge, curves=_from_half(edge, axis))
        elif axis.side(np.array(edge.moment[0])) < axis.side(np.array(edges[partner].moment[0])):
            image = replace(edge, curves=axis.mirrored(edge.curves))
            # Its inks cannot tell its direction: in a chequer, a mirror exchanges them.
            image = image if image.heading @ edges[partner].heading > 0 else image.reversed()
            edges[partner] = replace(edges[partner], curves=image.curves)
    for number in pairs:
        places |= {edges[number].start: edges[number].curves[0, 0], edges[number].end: edges[number].curves[-1, 3]}
    places = {
        n: complex(p + axis.mirrored(np.array(p))) / 2 if abs(axis.side(np.array(p))) < _SLACK else p
        for n, p in places.items()
    }
    for number, edge in enumerate(edges):
        if edge.start >= 0 and places.keys() & {edge.start, edge.end}:
            edges[number] = replace(edge, curves=_with_ends(edge.curves, places.get(edge.start), places.get(edge.end)))


def _with_ends(curves: Points, start: complex | None, end: complex | None) -> Points:
    """The handles follow by thirds, so that a line stays a line."""
    curves, shares = curves.copy(), np.linspace(1, 0, 4)
    curves[0] += 0 if start is None else (start - curves[0, 0]) * shares
    curves[-1] += 0 if end is None else (end - curves[-1, 3]) * shares[::-1]
    return curves


def _from_half(edge: Edge, axis: _Axis) -> Points:
    """An edge that is its own mirror image. One that crosses the axis more often than it must is left alone."""
    samples = edge.samples
    crossings = np.flatnonzero(np.diff(axis.side(samples).real < -1e-9))
    if len(crossings) != 1 + (edge.start < 0):
        return edge.curves
    sides = axis.side(samples).real
    times = (crossings + sides[crossings] / (sides[crossings] - sides[crossings + 1])) / _SAMPLES
    count, starts_behind = len(edge.curves), sides[0] < -1e-9
    if edge.start < 0:
        span = (times[1], times[0] + count) if starts_behind else (times[0], times[1])
    else:
        span = (0, times[0]) if starts_behind else (times[0], count)
    half = _between(edge.curves, *span)
    if not len(half):
        return edge.curves
    at_start, at_end = edge.start < 0 or not starts_behind, edge.start < 0 or starts_behind
    half = _squared(half[::-1, ::-1], axis)[::-1, ::-1] if at_start else half
    half = _squared(half, axis) if at_end else half
    image = axis.mirrored(half)[::-1, ::-1]
    return np.concatenate([half, image] if at_end else [image, half])


def _squared(half: Points, axis: _Axis) -> Points:
    """With its end on the axis, and at right angles to it unless it makes a corner there."""
    half = _with_ends(half, None, half[-1, 3] - axis.side(half[-1, 3]) * axis.normal)
    arriving = (half[-1, 3] - half[-1, 2]) * axis.normal.conjugate()
    if abs(arriving.imag) < 0.1 * abs(arriving.real) and abs(half[-1, 3] - 2 * half[-1, 2] + half[-1, 1]) > 1e-6:
        half[-1, 2] = half[-1, 3] - arriving.real * axis.normal
    return half


def _between(curves: Points, begin: float, end: float) -> Points:
    """The part from one time to another, where curve n runs from n to n + 1. A sliver at either end is dropped."""
    parts = []
    for index in range(int(begin), int(np.ceil(end))):
        low, high, curve = max(begin - index, 0), min(end - index, 1), curves[index % len(curves)]
        if high - low == 1 or abs(curve[3] - curve[0]) * (high - low) > _END_SLACK / 2:
            parts.append(np.array([_blossom(curve, *[low] * (3 - n), *[high] * n) for n in range(4)]))
    return np.reshape(parts, (-1, 4))


def _blossom(curve: Points, *times: float) -> complex:
    for time in times:
        curve = curve[:-1] + time * np.diff(curve)
    return complex(curve[0])

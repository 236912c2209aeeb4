"""Joins the shared edges into each ink's shapes: cut apart, or stacked so that each runs on under the next."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import scipy

from core.system import cancellation
from core.system.arrays import Bools, Floats, Pixels
from core.system.threads import inline, kernel
from core.vector.inks.segments import point_on, velocity_on
from core.vector.inks.symmetry import Edge
from core.vector.plane import cross, dot, unit
from core.vector.trace.fit import Points

_TRAP = 0.5
"""How far a shape runs on under its neighbour, in pixels, so that no hairline shows between them."""
_LONGEST_SHORTCUT, _MOST_SKIPPED = 300, 16
_STRAIGHT = 0.01


@dataclass
class _Loop:
    """The ink lies on its right, so an outer one has a positive area."""

    edges: list[Edge]
    curves: Points
    polygon: Floats
    area: float
    parent: "_Loop | None" = None


def loops_by_ink(edges: Sequence[Edge]) -> dict[int, list[_Loop]]:
    """Each ink's closed outlines, the largest first."""
    own: defaultdict[int, list[Edge]] = defaultdict(list)
    for edge in edges:
        if edge.right != edge.left:
            own[edge.right].append(edge)
            own[edge.left].append(edge.reversed())
    return {ink: sorted(map(_loop, _linked(own[ink])), key=lambda loop: -abs(loop.area)) for ink in sorted(own)}


def enclosed_area(loops: Sequence[_Loop]) -> float:
    """With its holes. Inks are stacked by it, so that whatever surrounds another lies beneath."""
    return sum(loop.area for loop in loops if loop.area > 0)


def cut_shapes(loops: Sequence[_Loop]) -> list[list[Points]]:
    """Each outer outline with its holes."""
    return _grouped([(loop, loop.curves) for loop in _nested(loops)])


def stacked_shapes(
    loops: Sequence[_Loop], edges: Sequence[Edge], covers: Bools, cells: Pixels, zoom: int
) -> list[list[Points]]:
    """`covers` says which inks are opaque and lie above this one. A hole that they fill is not cut."""
    ink, kept, dropped = loops[0].edges[0].right, [], set[int]()
    points = [e.curves[0, 0] for e in edges if any(side != ink and not covers[side] for side in (e.right, e.left))]
    exposed = scipy.spatial.KDTree(np.array(points, complex).view(float).reshape(-1, 2))
    for loop in _nested(loops):
        cancellation.current().check()
        hidden = np.concatenate([np.full(len(edge.curves), covers[edge.left]) for edge in loop.edges])
        if id(loop.parent) in dropped or (loop.area < 0 and hidden.all() and next(_held(loop, exposed), None) is None):
            dropped.add(id(loop))
        else:
            kept.append(
                (loop, _trapped(loop.curves, hidden, covers, ink, cells, zoom) if hidden.any() else loop.curves)
            )
    return _grouped(kept)


def _linked(edges: Sequence[Edge]) -> list[list[Edge]]:
    leaving: defaultdict[int, list[Edge]] = defaultdict(list)
    for edge in edges:
        leaving[edge.start].append(edge)
    loops = [[edge] for edge in leaving.pop(-1, [])]
    for start, waiting in leaving.items():
        while waiting:
            loops.append(loop := [waiting.pop()])
            while loop[-1].end != start:
                loop.append(leaving[loop[-1].end].pop())
    return loops


def _loop(edges: list[Edge]) -> _Loop:
    cancellation.current().check()
    curves = np.concatenate([edge.curves for edge in edges])
    polygon, area = _polygon(curves)
    return _Loop(edges, curves, polygon, area)


@kernel
def _polygon(curves: Points) -> tuple[Floats, float]:
    polygon, area, before = np.empty((8 * len(curves), 2), np.float32), 0.0, curves[0, 0]
    for index in range(len(polygon)):
        point = point_on(curves[index // 8], (index % 8 + 1) / 8)
        polygon[index, 0], polygon[index, 1], area, before = (
            point.real,
            point.imag,
            area + cross(before, point) / 2,
            point,
        )
    return polygon, area


def _nested(loops: Sequence[_Loop]) -> Sequence[_Loop]:
    """Gives each the smallest outline of the other kind that it lies in."""
    outer, holes = [loop for loop in loops if loop.area > 0], [loop for loop in loops if loop.area <= 0]
    for parents, children in ((outer, holes), (holes, outer)) if outer and holes else ():
        points = scipy.spatial.KDTree([child.polygon[3] for child in children])
        for parent in parents:
            cancellation.current().check()
            for number in _held(parent, points):
                if abs(children[number].area) < abs(parent.area):
                    children[number].parent = parent
    return loops


def _held(loop: _Loop, points: "scipy.spatial.KDTree") -> Iterator[int]:
    low, high = loop.polygon.min(0), loop.polygon.max(0)
    near = points.query_ball_point((low + high) / 2, (high - low).max() / 2, p=np.inf)
    return (number for number in near if cv2.pointPolygonTest(loop.polygon, points.data[number], False) >= 0)


def _grouped(outlines: Sequence[tuple[_Loop, Points]]) -> list[list[Points]]:
    shapes: dict[int, list[Points]] = {}
    for loop, curves in outlines:
        if loop.area > 0 or id(loop.parent) in shapes:
            shapes.setdefault(id(loop if loop.area > 0 else loop.parent), []).append(_with_lines_joined(curves))
    return list(shapes.values())


@inline
def _is_straight(curve: Points) -> bool:
    way = unit(curve[3] - curve[0])
    return abs(cross(way, curve[1] - curve[0])) + abs(cross(way, curve[2] - curve[0])) < 1e-4 < abs(curve[3] - curve[0])


@inline
def _put_line(curve: Points, start: complex, end: complex) -> None:
    curve[0], curve[1], curve[2], curve[3] = start, (2 * start + end) / 3, (start + 2 * end) / 3, end


@inline
def _continues(before: Points, after: Points) -> bool:
    way = unit(after[3] - before[0])
    onward = dot(before[3] - before[0], after[3] - after[0]) > 0
    return (
        _is_straight(before) and _is_straight(after) and onward and abs(cross(way, before[3] - before[0])) < _STRAIGHT
    )


@kernel
def _with_lines_joined(curves: Points) -> Points:
    """A junction or an axis may have cut one line in two."""
    out, made = curves.copy(), 1
    for index in range(1, len(curves)):
        if _continues(out[made - 1], curves[index]):
            _put_line(out[made - 1], out[made - 1, 0], curves[index, 3])
        else:
            out[made] = curves[index]
            made += 1
    if made > 3 and _continues(out[made - 1], out[0]):
        _put_line(out[0], out[made - 1, 0], out[0, 3])
        made -= 1
    return out[:made].copy()


@inline
def _ink_at(cells: Pixels, zoom: int, point: complex) -> int:
    row, column = int(np.floor(point.imag * zoom)), int(np.floor(point.real * zoom))
    return cells[row, column] if 0 <= row < cells.shape[0] and 0 <= column < cells.shape[1] else 254


@inline
def _is_hidden(start: complex, end: complex, covers: Bools, own: int, cells: Pixels, zoom: int) -> bool:
    """Whether a line lies under the covering inks, or on `own`, all along. With no `own`, it must have room too."""
    length, way = abs(end - start), unit(end - start)
    for step in range(int(length * zoom)):
        along = (step + 0.5) / zoom
        room = min(_TRAP, 0.3 * min(along, length - along)) * (own < 0)
        for side in (-1j, 1j):
            ink = _ink_at(cells, zoom, start + way * (along + side * room))
            if not covers[ink] and ink != own and 0.5 < along < length - 0.5:
                return False
    return True


@inline
def _only_adds(run: Points) -> bool:
    """Whether the line between a run's ends lies outside it, and is long enough to be worth drawing."""
    chord, inside = run[-1, 3] - run[0, 0], True
    for step in range(6 * len(run)):
        inside &= cross(unit(chord), point_on(run[step // 6], step % 6 / 6) - run[0, 0]) > -0.1
    return inside and abs(chord) > 3


@kernel
def _trapped(given: Points, hidden: Bools, covers: Bools, own: int, cells: Pixels, zoom: int) -> Points:
    """Hidden curves move out a little, where the ink above is wide enough; a run of them may become one line."""
    count, curves, amounts = len(given), given.copy(), np.zeros(len(given))
    for index in range(count):
        amounts[index] = _TRAP * hidden[index]
        pieces = 4 + int(abs(given[index, 3] - given[index, 0]) / 2)
        for piece in range(pieces if hidden[index] else 0):
            t = 0.15 + 0.7 * piece / (pieces - 1)
            point, outward = point_on(given[index], t), -1j * unit(velocity_on(given[index], t))
            while (
                amounts[index] > 0.1
                and not covers[_ink_at(cells, zoom, point + outward * (0.3 + 1.5 * amounts[index]))]
            ):
                amounts[index] /= 2
    for index in range(count):
        after = (index + 1) % count
        arriving, leaving = -1j * unit(given[index, 3] - given[index, 2]), -1j * unit(given[after, 1] - given[after, 0])
        shift = 0.5 * (arriving + leaving) * min(amounts[index], amounts[after])
        curves[index, 3] = curves[after, 0] = given[index, 3] + shift
        curves[index, 2] += 1.3 * arriving * amounts[index] - 0.3 * shift
        curves[after, 1] += 1.3 * leaving * amounts[after] - 0.3 * shift
    out, made, first = curves.copy(), 0, 0
    while first < count:
        start, best = curves[first, 0], first
        for last in range(first, min(count - (first == 0), first + _MOST_SKIPPED)):
            pieces = 2 + int(abs(curves[last, 3] - curves[last, 0]) / 2)
            swept = hidden[last] and abs(curves[last, 3] - start) < _LONGEST_SHORTCUT
            for piece in range(pieces if last > first or (last + 1 < count and hidden[last + 1]) else 0):
                swept = swept and _is_hidden(
                    start, point_on(curves[last], (piece + 1) / pieces), covers, own, cells, zoom
                )
            if not swept:
                break
            end = curves[last, 3]
            if (
                last > first
                and _only_adds(curves[first : last + 1])
                and _is_hidden(start, end, covers, -1, cells, zoom)
            ):
                best = last
        out[made] = curves[first]
        if best > first:
            _put_line(out[made], start, curves[best, 3])
        made, first = made + 1, best + 1
    return out[:made].copy()

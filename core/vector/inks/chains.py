"""The borders between inks, as chains from junction to junction. Each is found once, for both of its sides."""

from typing import NamedTuple

import numpy as np

from core.system.arrays import Ints, Pixels
from core.system.threads import inline, kernel
from core.vector.trace.fit import Points

OUTSIDE = 254
"""The ink beyond the canvas."""


class Chains(NamedTuple):
    """Points are complex, in pixels. A chain ends at its last point; a closed one repeats its first there."""

    points: Points
    starts: Ints
    sides: Ints
    """(chains, 2): the ink on the right, with y down, and the ink on the left."""
    ends: Ints
    """(chains, 2): the junction at each end, or -1 for both if it is closed."""


def find_chains(cells: Pixels, zoom: int, corners: bool = False) -> Chains:
    """Through the middles of the cracks between cells; or, with `corners`, along the cracks themselves."""
    padded = np.pad(cells, 1, constant_values=OUTSIDE)
    points, starts, facts = _walk(padded, np.zeros(padded.shape, np.uint8), corners)
    junctions, ends = np.unique(facts[:, 2:], return_inverse=True)
    return Chains(points / zoom, starts, facts[:, :2].copy(), ends.reshape(-1, 2) - (junctions[0] < 0))


@inline
def _sides(cells: Pixels, y: int, x: int, way: int) -> tuple[int, int]:
    """Right and left of the crack that leaves the top left corner of cell y, x: east, south, west or north."""
    if way == 0:
        return cells[y, x], cells[y - 1, x]
    if way == 1:
        return cells[y, x - 1], cells[y, x]
    if way == 2:
        return cells[y - 1, x - 1], cells[y, x - 1]
    return cells[y - 1, x], cells[y - 1, x - 1]


@inline
def _is_junction(cells: Pixels, y: int, x: int) -> bool:
    a, b, c, d = cells[y - 1, x - 1], cells[y - 1, x], cells[y, x], cells[y, x - 1]
    is_corner = (y == 1 or y == cells.shape[0] - 1) and (x == 1 or x == cells.shape[1] - 1)
    return is_corner or int(a != b) + int(b != c) + int(c != d) + int(d != a) > 2


@kernel
def _walk(cells: Pixels, walked: Pixels, corners: bool) -> tuple[Points, Ints, Ints]:
    height, width = cells.shape
    points, starts, facts = [0j for _ in range(0)], [0], [0 for _ in range(0)]
    places = [0 for _ in range(0)]
    for row in range(1, height):
        for column in range(1, width):
            own = cells[row, column]
            if own != cells[row - 1, column] or own != cells[row, column - 1] or own != cells[row - 1, column - 1]:
                places.append(row * width + column)
    # Open chains first. Whatever is left then is closed.
    for closed in (False, True):
        for place in places:
            if not closed and not _is_junction(cells, place // width, place % width):
                continue
            for first_way in range(4):
                y, x, way = place // width, place % width, first_way
                right, left = _sides(cells, y, x, way)
                if right == left or walked[y, x] >> way & 1:
                    continue
                is_straight = corners or OUTSIDE in (right, left)
                if is_straight or not closed:
                    points.append(complex(x - 1, y - 1))
                while True:
                    dy, dx = (0, 1, 0, -1)[way], (1, 0, -1, 0)[way]
                    if not is_straight:
                        points.append(complex(x - 1 + 0.5 * dx, y - 1 + 0.5 * dy))
                    walked[y, x] |= 1 << way
                    y, x = y + dy, x + dx
                    walked[y, x] |= 1 << (way + 2) % 4
                    if y * width + x == place or _is_junction(cells, y, x):
                        break
                    for turn in (0, 1, 3):
                        one, other = _sides(cells, y, x, (way + turn) % 4)
                        if one != other:
                            way = (way + turn) % 4
                            if turn and is_straight:
                                points.append(complex(x - 1, y - 1))
                            break
                points.append(points[starts[-1]] if closed else complex(x - 1, y - 1))
                starts.append(len(points))
                facts.extend([right + 0, left + 0, -1 if closed else place, -1 if closed else y * width + x])
    return np.array(points), np.array(starts), np.array(facts).reshape(-1, 4)


def thinned(chains: Chains, step: int, passes: int) -> Chains:
    """Smoothed so many times, and with about one point in `step` kept."""
    points, starts = _thinned(chains, step, passes)
    return chains._replace(points=points, starts=starts)


@kernel
def _thinned(chains: Chains, step: int, passes: int) -> tuple[Points, Ints]:
    points, starts, used = np.empty_like(chains.points), np.zeros_like(chains.starts), 0
    for chain in range(len(chains.sides)):
        own = chains.points[chains.starts[chain] : chains.starts[chain + 1]].copy()
        last, closed = len(own) - 1, chains.ends[chain, 0] < 0
        for _ in range(min(passes, last // 4)):
            before = own[last - 1]
            for index in range(0 if closed else 1, last):
                before = own[0] if index == 1 and not closed else before
                before, own[index] = own[index], 0.25 * (before + 2 * own[index] + own[index + 1])
            own[last] = own[0] if closed else own[last]
        count = min(last, max(8 if closed else 2, round(last / step)))
        for index in range(count + 1):
            points[used + index] = own[round(index * last / count)]
        used += count + 1
        starts[chain + 1] = used
    return points[:used].copy(), starts

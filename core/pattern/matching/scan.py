"""Correlates a template with a panel's edges at every position, angle and mirror, for one size.

Edges are binned by colour and direction onto a grid as coarse as the size allows. A pose's score at all positions is
then a sum of shifted byte arrays, which vectorizes (the idea of LINEMOD).
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from core.models.device import has_cuda
from core.pattern.matching.edges import Edges, colour_gap
from core.pattern.matching.template import Template
from core.system.arrays import Floats, Ints
from core.system.threads import inline, kernel

CELLS = 18
"""Grid cells across a copy."""
_ANGLES, _DIRECTIONS, _USED = 28, 12, 60
_OVERHANG = 4
"""How many cells past the panel a copy's centre may lie."""
_MARGIN = _OVERHANG + 14
_CHUNK = 8192
_COLOUR_TOLERANCE, _SAME_COLOUR = 0.19, 0.06


Correlator = Callable[[Ints, Ints, int, int], tuple[Ints, Ints]]
"""From flat maps, offsets (2, angles, points) and a span, to each mirror's best sum and its angle along that span."""


class Grid(NamedTuple):
    """A panel's edges, binned for one size of copy. Every motif is scanned over the same one."""

    left: float
    top: float
    cell: float
    rows: int
    columns: int
    cells: Ints
    directions: Ints
    colours: Floats


@kernel
def binned(edges: Edges, chosen: Ints, size: float, panel: Floats) -> Grid:
    """The chosen edges in and around a panel's left, top, right and bottom, less those that repeat another."""
    cell = size / CELLS
    columns = int((panel[2] - panel[0]) / cell) + 2 * _MARGIN + 1
    rows = int((panel[3] - panel[1]) / cell) + 2 * _MARGIN + 1
    left, top = panel[0] - _MARGIN * cell, panel[1] - _MARGIN * cell
    latest = np.full((rows * columns, _DIRECTIONS), -1, np.int32)
    kept, count = np.empty((3, len(chosen)), np.int64), 0
    for edge in chosen:
        column, row = int((edges.points[edge, 0] - left) / cell), int((edges.points[edge, 1] - top) / cell)
        if not (0 < column < columns - 1 and 0 < row < rows - 1):
            continue
        facing = math.atan2(edges.normals[edge, 1], edges.normals[edge, 0]) / (2 * math.pi) + 1
        place, direction = row * columns + column, int(facing * _DIRECTIONS) % _DIRECTIONS
        other = latest[place, direction]
        if other < 0 or colour_gap(edges.colours, edge, edges.colours, other, 0.0) > _SAME_COLOUR**2:
            latest[place, direction] = edge
            kept[0, count], kept[1, count], kept[2, count] = place, direction, edge
            count += 1
    cells, directions = kept[0, :count].copy(), kept[1, :count].copy()
    return Grid(left, top, cell, rows, columns, cells, directions, edges.colours[kept[2, :count]])


def scan(grid: Grid, template: Template, slack: float, most: int) -> Floats:
    """The best poses in the grid's panel, as rows of x, y, angle, mirror and score."""
    inset, used = _MARGIN - _OVERHANG, min(_USED, len(template.points)) // 4 * 4
    first, last = inset * grid.columns + inset, (grid.rows - inset) * grid.columns - inset
    maps, offsets = _respond(grid, template.palette, slack), _offsets(template, used, grid.rows, grid.columns)
    poses = _poses(*_correlator()(maps, offsets, first, last), first, last, grid.columns, used, most)
    poses[:, :2] = poses[:, :2] * grid.cell + (grid.left, grid.top)
    return poses


def _correlator() -> Correlator:
    if not has_cuda():
        return correlate
    from core.pattern.matching import on_device

    return on_device.correlate if on_device.HAS_GPU else correlate


@kernel
def _respond(grid: Grid, palette: Floats, slack: float) -> Ints:
    """For each colour and direction, how near each cell is to such an edge: 4 on it, down to 2 a corner away."""
    cells, directions, colours, columns, area = (
        grid.cells,
        grid.directions,
        grid.colours,
        grid.columns,
        grid.rows * grid.columns,
    )
    maps, alike = np.zeros(len(palette) * _DIRECTIONS * area, np.uint8), np.empty(len(cells), np.bool_)
    for shade in range(len(palette)):
        # On its own, this loop vectorizes.
        for edge in range(len(cells)):
            alike[edge] = colour_gap(colours, edge, palette, shade, slack) <= _COLOUR_TOLERANCE**2
        for match in np.flatnonzero(alike):
            for turn in range(2):
                centre = (shade * _DIRECTIONS + (directions[match] + turn) % _DIRECTIONS) * area + cells[match]
                if maps[centre] < 4:
                    for down in range(-1, 2):
                        for across in range(-1, 2):
                            place = np.uint64(centre + down * columns + across)
                            maps[place] = max(maps[place], 4 - abs(down) - abs(across))
    return maps


@kernel
def _offsets(template: Template, used: int, rows: int, columns: int) -> Ints:
    offsets = np.empty((2, _ANGLES, used), np.int64)
    turns = np.exp(2j * math.pi * np.arange(_ANGLES) / _ANGLES)
    for mirror, index in np.ndindex(2, used):
        flip = 1 - 2 * mirror
        point = complex(template.points[index, 0], flip * template.points[index, 1]) * CELLS
        facing = math.atan2(flip * template.normals[index, 1], template.normals[index, 0]) / (2 * math.pi) + 1
        for angle in range(_ANGLES):
            place = point * turns[angle]
            plane = template.shades[index] * _DIRECTIONS + round((facing + angle / _ANGLES) * _DIRECTIONS) % _DIRECTIONS
            offsets[mirror, angle, index] = (plane * rows + round(place.imag)) * columns + round(place.real)
    return offsets


@kernel
def correlate(maps: Ints, offsets: Ints, first: int, last: int) -> tuple[Ints, Ints]:
    """The `Correlator` for the CPU."""
    bests, winners = np.zeros((2, last + first), np.uint8), np.zeros((2, last + first), np.uint8)
    sums = np.empty(_CHUNK, np.uint8)
    for start in range(first, last, _CHUNK):
        span = np.uint64(min(_CHUNK, last - start))
        for mirror, angle in np.ndindex(2, _ANGLES):
            best, angles, shifts = bests[mirror, start:], winners[mirror, start:], offsets[mirror, angle]
            sums[:span] = 0
            for index in range(0, len(shifts), 4):
                a, b = np.uint64(start + shifts[index]), np.uint64(start + shifts[index + 1])
                c, d = np.uint64(start + shifts[index + 2]), np.uint64(start + shifts[index + 3])
                for place in range(span):
                    sums[place] += maps[a + place] + maps[b + place] + maps[c + place] + maps[d + place]
            for place in range(span):
                angles[place] = np.uint8(angle) if sums[place] > best[place] else angles[place]
                best[place] = max(best[place], sums[place])
    return bests, winners


@kernel
def _poses(best: Ints, angles: Ints, first: int, last: int, columns: int, used: int, most: int) -> Floats:
    """As `scan` gives them, but in cells."""
    found, count = np.empty((2 * most, 5)), 0
    for mirror in range(2):
        peaks = _peaks(best[mirror], first, last, columns, int(0.9 * used))
        for place in peaks[np.argsort(-best[mirror][peaks].astype(np.int32), kind="mergesort")[:most]]:
            found[count, 0], found[count, 1] = place % columns + 0.5, place // columns + 0.5
            found[count, 2], found[count, 3] = 2 * math.pi * angles[mirror, place] / _ANGLES, mirror
            found[count, 4] = best[mirror, place] / (4 * used)
            count += 1
    return found[:count]


@inline
def _peaks(scores: Ints, first: int, last: int, columns: int, least: int) -> Ints:
    peaks, count = np.empty(last - first, np.int64), 0
    for place in range(first, last):
        score = scores[place]
        if score < least or score <= scores[place - 1] or score < scores[place + 1]:
            continue
        above, below = place - columns, place + columns
        if score > max(scores[above - 1], scores[above], scores[above + 1]) and score >= max(
            scores[below - 1], scores[below], scores[below + 1]
        ):
            peaks[count] = place
            count += 1
    return peaks[:count]

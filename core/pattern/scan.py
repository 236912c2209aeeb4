"""Correlates a template with a panel's edges at every position, angle and mirror, for one size.

Edges are binned by colour and direction onto a grid as coarse as the size allows. A pose's score at all positions is
then a sum of shifted byte arrays, which vectorizes (the idea of LINEMOD).
"""

import math

import numpy as np

from core.arrays import Floats, Ints
from core.pattern.edges import Edges, colour_gap
from core.pattern.template import Template
from core.threads import inline, kernel

CELLS = 18
"""Grid cells across a copy."""
_ANGLES, _DIRECTIONS, _USED = 28, 12, 60
_OVERHANG = 4
"""How many cells past the panel a copy's centre may lie."""
_MARGIN = _OVERHANG + 14
_CHUNK = 8192
_COLOUR_TOLERANCE = 0.19


@kernel
def scan(edges: Edges, chosen: Ints, template: Template, size: float, panel: Floats, slack: float, most: int) -> Floats:
    """The best poses, as rows of x, y, angle, mirror and score, in a panel's left, top, right and bottom."""
    cell = size / CELLS
    columns = int((panel[2] - panel[0]) / cell) + 2 * _MARGIN + 1
    rows = int((panel[3] - panel[1]) / cell) + 2 * _MARGIN + 1
    left, top = panel[0] - _MARGIN * cell, panel[1] - _MARGIN * cell
    maps = _respond(edges, chosen, template.palette, cell, left, top, rows, columns, slack)
    inset = _MARGIN - _OVERHANG
    first, last = inset * columns + inset, (rows - inset) * columns - inset
    used = min(_USED, len(template.points)) // 4 * 4
    found = np.empty((2 * most, 5))
    count = 0
    for mirror in range(2):
        offsets = _offsets(template, used, mirror, rows, columns)
        best, angles = _correlate(maps, offsets, first, last)
        peaks = _peaks(best, first, last, columns, int(0.9 * used))
        for place in peaks[np.argsort(-best[peaks].astype(np.int32), kind="mergesort")[:most]]:
            found[count, 0], found[count, 1] = (
                left + (place % columns + 0.5) * cell,
                top + (place // columns + 0.5) * cell,
            )
            found[count, 2], found[count, 3] = 2 * math.pi * angles[place] / _ANGLES, mirror
            found[count, 4] = best[place] / (4 * used)
            count += 1
    return found[:count]


@inline
def _respond(
    edges: Edges,
    chosen: Ints,
    palette: Floats,
    cell: float,
    left: float,
    top: float,
    rows: int,
    columns: int,
    slack: float,
) -> Ints:
    """For each colour and direction, how near each cell is to such an edge: 4 on it, down to 2 a corner away."""
    maps = np.zeros(len(palette) * _DIRECTIONS * rows * columns, np.uint8)
    points, normals, colours = edges.points, edges.normals, edges.colours
    for edge in chosen:
        column, row = int((points[edge, 0] - left) / cell), int((points[edge, 1] - top) / cell)
        if not (0 < column < columns - 1 and 0 < row < rows - 1):
            continue
        direction = -1
        for shade in range(len(palette)):
            if colour_gap(colours, edge, palette, shade, slack) > _COLOUR_TOLERANCE**2:
                continue
            if direction < 0:
                direction = int((math.atan2(normals[edge, 1], normals[edge, 0]) / (2 * math.pi) + 1) * _DIRECTIONS)
            for turn in range(2):
                centre = ((shade * _DIRECTIONS + (direction + turn) % _DIRECTIONS) * rows + row) * columns + column
                if maps[centre] < 4:
                    for down in range(-1, 2):
                        for across in range(-1, 2):
                            place = np.uint64(centre + down * columns + across)
                            maps[place] = max(maps[place], 4 - abs(down) - abs(across))
    return maps


@inline
def _offsets(template: Template, used: int, mirror: int, rows: int, columns: int) -> Ints:
    offsets = np.empty((_ANGLES, used), np.int64)
    flip = 1 - 2 * mirror
    for angle in range(_ANGLES):
        turn = np.exp(2j * math.pi * angle / _ANGLES)
        for index in range(used):
            point = complex(template.points[index, 0], flip * template.points[index, 1]) * turn * CELLS
            normal = complex(template.normals[index, 0], flip * template.normals[index, 1]) * turn
            direction = round((np.angle(normal) / (2 * math.pi) + 1) * _DIRECTIONS) % _DIRECTIONS
            plane = template.shades[index] * _DIRECTIONS + direction
            offsets[angle, index] = (plane * rows + round(point.imag)) * columns + round(point.real)
    return offsets


@kernel
def _correlate(maps: Ints, offsets: Ints, first: int, last: int) -> tuple[Ints, Ints]:
    best, angles, sums = np.zeros(last + first, np.uint8), np.zeros(last + first, np.uint8), np.empty(_CHUNK, np.uint8)
    for start in range(first, last, _CHUNK):
        span = np.uint64(min(_CHUNK, last - start))
        for angle in range(len(offsets)):
            sums[:] = 0
            for index in range(0, offsets.shape[1], 4):
                a, b = np.uint64(start + offsets[angle, index]), np.uint64(start + offsets[angle, index + 1])
                c, d = np.uint64(start + offsets[angle, index + 2]), np.uint64(start + offsets[angle, index + 3])
                for place in range(span):
                    sums[place] += maps[a + place] + maps[b + place] + maps[c + place] + maps[d + place]
            for place in range(span):
                here = np.uint64(start) + place
                angles[here] = np.uint8(angle) if sums[place] > best[here] else angles[here]
                best[here] = max(best[here], sums[place])
    return best, angles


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

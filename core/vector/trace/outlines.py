"""Turns regions into stacked shapes. Each runs on under those painted after it, so no seam can open."""

import numpy as np

from core.system.arrays import Bools, Floats, Ints
from core.system.threads import inline, kernel, parallel_map
from core.vector.scene import Shape, polygon
from core.vector.trace.fit import Points, fit_loop
from core.vector.trace.regions import Regions

_OVERHANG = 3
"""How far a shape runs on under its neighbours, and past the edge of the canvas."""
_STRAIGHT, _DIAGONAL, _FAR = np.float32(0.955), np.float32(1.3693), 1e6
_TIGHT, _LOOSE = 0.55, 1.8


def outline_regions(regions: Regions) -> list[Shape]:
    """One shape for each region that paints something."""
    height, width = regions.labels.shape
    labels, coarse = (np.pad(grid, _OVERHANG, mode="edge") for grid in (regions.labels, regions.coarse))
    covers = np.where(regions.opaque[labels], labels, -1)
    boxes = np.array([_bounds(grid, len(regions.fills)) for grid in (labels, coarse)])
    starts, stops = (boxes[..., :2].min(0) - _OVERHANG - 1).clip(0), boxes[..., 2:].max(0) + _OVERHANG + 1
    windows, is_covered = np.hstack([starts, stops]).tolist(), bool(regions.opaque[labels].all())

    def shape(region: int) -> Shape:
        if region == 0 and is_covered:
            contours = [polygon(np.array([[0.0, 0], [width, 0], [width, height], [0, height]]))]
        else:
            top, left, bottom, right = windows[region]
            own, over, beneath = (grid[top:bottom, left:right].copy() for grid in (labels, covers, coarse))
            origin = complex(left - _OVERHANG, top - _OVERHANG)
            loops = _trace(*_underlay(own, over, beneath, region), own, region, regions.colours, origin, width, height)
            contours = [loop.view(np.float64).reshape(-1, 3, 2) for loop in loops]
        return Shape(contours, regions.fills[region], regions.layers[region])

    painting = np.flatnonzero((boxes[0, :, 2] > 0) & (regions.colours[:, 3] > 0)).tolist()
    return parallel_map(shape, painting)


@kernel
def _bounds(labels: Ints, count: int) -> Ints:
    """Each region's top, left, bottom and right. SciPy has this, but importing it would slow every command."""
    bounds = np.zeros((count, 4), np.int64)
    bounds[:, :2] = labels.size
    for row in range(labels.shape[0]):
        for column in range(labels.shape[1]):
            box = bounds[labels[row, column]]
            box[0], box[1], box[2], box[3] = min(box[0], row), min(box[1], column), row + 1, max(box[3], column + 1)
    return bounds


@inline
def _chamfer(distances: Floats) -> None:
    """From 0 at the seeds and `_FAR` elsewhere, to the distance from a seed. The outer ring is left out."""
    rows, columns = distances.shape
    for way in (1, -1):
        for down in range(1, rows - 1):
            y = np.uint64(down if way > 0 else rows - 1 - down)
            done, last = np.uint64(np.int64(y) - way), np.float32(_FAR)
            for across in range(1, columns - 1):
                x = across if way > 0 else columns - 1 - across
                slanted = min(distances[done, np.uint64(x - 1)], distances[done, np.uint64(x + 1)]) + _DIAGONAL
                last = min(distances[y, np.uint64(x)], slanted, min(last, distances[done, np.uint64(x)]) + _STRAIGHT)
                distances[y, np.uint64(x)] = last


@kernel
def _underlay(labels: Ints, covers: Ints, coarse: Ints, region: int) -> tuple[Bools, Floats]:
    """All that the shape fills, and at each pixel how far its hidden outline may stray unseen."""
    rows, columns = labels.shape
    from_own, from_exposed = np.full((2, rows + 2, columns + 2), _FAR, np.float32)
    for y in range(rows):
        for x in range(columns):
            if labels[y, x] == region:
                from_own[y + 1, x + 1] = 0
            elif covers[y, x] <= region:
                from_exposed[y + 1, x + 1] = 0
    _chamfer(from_own)
    _chamfer(from_exposed)
    gap, slack = np.empty((rows, columns), np.bool_), np.empty((rows, columns), np.float32)
    # A hole that later shapes cover entirely need not be cut, so gaps are flooded from where they show.
    mask, queue, queued = np.ones((rows, columns), np.bool_), np.empty((rows * columns, 2), np.int32), 0
    for y in range(rows):
        for x in range(columns):
            near, far = from_own[y + 1, x + 1], from_exposed[y + 1, x + 1]
            slack[y, x] = min(near, far)
            gap[y, x] = near > 0 and not ((near <= _OVERHANG or coarse[y, x] == region) and far > 1.5)
            if gap[y, x] and (far == 0 or y == 0 or x == 0 or y == rows - 1 or x == columns - 1):
                mask[y, x], queue[queued, 0], queue[queued, 1] = False, y, x
                queued += 1
    while queued:
        queued -= 1
        row, column = queue[queued, 0], queue[queued, 1]
        for y, x in ((row - 1, column + 0), (row + 1, column + 0), (row + 0, column - 1), (row + 0, column + 1)):
            if 0 <= y < rows and 0 <= x < columns and gap[y, x] and mask[y, x]:
                mask[y, x], queue[queued, 0], queue[queued, 1] = False, y, x
                queued += 1
    return mask, slack


@kernel
def _trace(
    mask: Bools, slack: Floats, labels: Ints, region: int, colours: Floats, origin: complex, width: int, height: int
) -> list[Points]:
    """Walk the cracks between pixels with the shape on the right, and fit curves to their midpoints."""
    rows, columns = mask.shape
    inside, walked = np.zeros((rows + 2, columns + 2), np.bool_), np.zeros((rows + 2, columns + 2), np.bool_)
    for row in range(rows):
        for column in range(columns):
            inside[row + 1, column + 1] = mask[row, column]
    loops = [np.empty((0, 3), np.complex128) for _ in range(0)]
    for start_row in range(1, rows + 1):
        for start_column in range(1, columns + 1):
            is_top_edge = inside[start_row, start_column] and not inside[start_row - 1, start_column]
            if not is_top_edge or walked[start_row, start_column]:
                continue
            points, tolerances = [0j for _ in range(0)], [0.0 for _ in range(0)]
            y, x, dy, dx = start_row, start_column, 0, 1
            while not (dx == 1 and walked[y, x]):
                walked[y, x] |= dx == 1
                point = origin + complex(x - 0.5 + 0.5 * dy, y - 0.5 - 0.5 * dx)
                beyond = labels[min(max(y - 1 - dx, 0), rows - 1), min(max(x - 1 + dy, 0), columns - 1)]
                if not (-2 < point.real < width + 2 and -2 < point.imag < height + 2):
                    tolerance = _LOOSE
                elif labels[y - 1, x - 1] == region:
                    # The fainter an edge, the less its exact course matters.
                    contrast = 1e-6
                    for channel in range(4):
                        contrast += (colours[region, channel] - colours[beyond, channel]) ** 2
                    tolerance = 0.3 + 0.07 / np.sqrt(contrast)
                else:
                    tolerance = 0.65 * slack[y - 1, x - 1]
                points.append(point)
                tolerances.append(min(max(tolerance, _TIGHT), _LOOSE))
                # Turning left first keeps pixels that touch at a corner, as in a thin line, in one piece.
                if inside[y + dy - dx, x + dx + dy]:
                    y, x, dy, dx = y + dy - dx, x + dx + dy, -dx, dy
                elif inside[y + dy, x + dx]:
                    y, x = y + dy, x + dx
                else:
                    dy, dx = dx, -dy
            if len(points) > 4 or not loops:
                loops.append(fit_loop(np.array(points), np.array(tolerances)))
    return loops

"""Turns regions into stacked shapes. Each runs on under those painted after it, so no seam can open."""

import cv2
import numpy as np
from scipy import ndimage

from core.system.arrays import Bools, Floats, Ints
from core.system.threads import kernel
from core.vector.scene import Shape, polygon
from core.vector.trace.fit import Points, fit_loop
from core.vector.trace.regions import Regions

_OVERHANG = 3
"""How far a shape runs on under its neighbours, and past the edge of the canvas."""
_TIGHT, _LOOSE = 0.55, 1.8


def outline_regions(regions: Regions) -> list[Shape]:
    """One shape for each region that paints something."""
    height, width = regions.labels.shape
    labels, coarse = (np.pad(grid, _OVERHANG, mode="edge") for grid in (regions.labels, regions.coarse))
    covers = np.where(regions.opaque[labels], labels, -1)
    colours = np.array([fill.colours.mean(0) for fill in regions.fills])
    colours[:, :3] *= colours[:, 3:]
    beneath = dict(enumerate(ndimage.find_objects(coarse + 1)))
    shapes = []
    for region, box in enumerate(ndimage.find_objects(labels + 1)):
        fill = regions.fills[region]
        if box is None or not fill.colours[:, 3].any():
            continue
        if region == 0 and regions.opaque[labels].all():
            contours = [polygon(np.array([[0.0, 0], [width, 0], [width, height], [0, height]]))]
        else:
            rows, columns = window = tuple(
                slice(max(0, min(own.start, wide.start) - _OVERHANG - 1), max(own.stop, wide.stop) + _OVERHANG + 1)
                for own, wide in zip(box, beneath.get(region) or box, strict=True)
            )
            mask, slack = _underlay(labels[window] == region, covers[window] > region, coarse[window] == region)
            origin = complex(columns.start - _OVERHANG, rows.start - _OVERHANG)
            loops = _trace(mask, slack, np.ascontiguousarray(labels[window]), region, colours, origin, width, height)
            contours = [loop.view(np.float64).reshape(-1, 3, 2) for loop in loops]
        shapes.append(Shape(contours, fill, regions.layers[region]))
    return shapes


def _underlay(own: Bools, covered: Bools, under_coarse: Bools) -> tuple[Bools, Floats]:
    """All that the shape fills, and at each pixel how far its hidden outline may stray unseen."""
    from_own = cv2.distanceTransform((~own).view(np.uint8), cv2.DIST_L2, 3)
    from_exposed = cv2.distanceTransform((own | covered).view(np.uint8), cv2.DIST_L2, 3)
    mask = own | (((from_own <= _OVERHANG) | under_coarse) & (from_exposed > 1.5))
    # A hole that later shapes cover entirely need not be cut.
    count, gaps = cv2.connectedComponents((~mask).view(np.uint8), connectivity=4)
    if count > 2 or (count == 2 and mask[[0, -1]].any()):
        needed = np.zeros(count, bool)
        for part in (gaps[~covered], gaps[[0, -1]], gaps[:, [0, -1]]):
            needed[part] = True
        mask |= ~needed[gaps]
    return mask, np.minimum(from_own, from_exposed)


@kernel
def _trace(
    mask: Bools, slack: Floats, labels: Ints, region: int, colours: Floats, origin: complex, width: int, height: int
) -> list[Points]:
    """Walk the cracks between pixels with the shape on the right, and fit curves to their midpoints."""
    rows, columns = mask.shape
    inside = np.zeros((rows + 2, columns + 2), np.bool_)
    inside[1:-1, 1:-1] = mask
    walked = np.zeros((rows + 2, columns + 2), np.bool_)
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

"""Mixtures to one ink for each of several cells a pixel. A thin line stays in one piece, however faint it is."""

import numpy as np

from core.system.arrays import Floats, Ints, Pixels
from core.system.threads import in_shares, inline, kernel
from core.vector.inks.unmix import Mixture

_LOCAL, _RIDGE = 8, 0.65
_FAINTEST_OUTLINE = 0.4
"""Between two other inks, a fainter one is a fringe: what a renderer or JPEG leaves along an edge."""
_SIDE_WEIGHT = 0.125
"""Of a quadratic B-spline, at the next pixel's centre."""


def label_cells(mixture: Mixture, zoom: int, faintest: float, least_area: float) -> Pixels:
    """(zoom H, zoom W). An ink that peaks below the share `faintest` is noise, and so is a speck of fewer pixels."""
    height, width = mixture.error.shape
    cells = np.empty((zoom * height, zoom * width), np.uint8)
    offsets = (np.arange(zoom) + 0.5) / zoom - 0.5
    weights = np.stack([(offsets - 0.5) ** 2 / 2, 0.75 - offsets**2, (offsets + 0.5) ** 2 / 2], 1)
    in_shares(_label, mixture.inks, mixture.shares, weights, 255 * faintest, cells)
    _despeckle(cells, np.zeros(cells.shape, np.uint8), round(least_area * zoom**2))
    return cells


@inline
def _is_plain(inks: Pixels, shares: Pixels, row: int, column: int) -> bool:
    own = inks[row, column, 0]
    for y in range(max(0, row - 1), min(inks.shape[0], row + 2)):
        for x in range(max(0, column - 1), min(inks.shape[1], column + 2)):
            if inks[y, x, 0] != own or shares[y, x, 0] < 232:
                return False
    return True


@kernel
def _label(
    share: int, shares: int, inks: Pixels, amounts: Pixels, weights: Floats, faintest: float, cells: Pixels
) -> None:
    """Each ink's smoothed share is measured against its own peak nearby, so a ridge counts as much as a plateau."""
    height, width, zoom = inks.shape[0], inks.shape[1], len(weights)
    local, planes, rows = np.empty(_LOCAL, np.int64), np.empty((_LOCAL, 5, 5)), np.empty((5, 3))
    scores, peaks = np.empty((zoom, zoom)), np.empty(_LOCAL)
    for row in range(share, height, shares):
        for column in range(width):
            for down in range(zoom):
                for across in range(zoom):
                    cells[zoom * row + down, zoom * column + across] = inks[row, column, 0]
            if _is_plain(inks, amounts, row, column):
                continue
            count = 0
            for dy in range(5):
                for dx in range(5):
                    y, x = min(max(row + dy - 2, 0), height - 1), min(max(column + dx - 2, 0), width - 1)
                    for slot in range(3):
                        if amounts[y, x, slot]:
                            place = 0
                            while place < count and local[place] != inks[y, x, slot]:
                                place += 1
                            if place == count and count < _LOCAL:
                                local[count], planes[count] = inks[y, x, slot], 0
                                count += 1
                            if place < count:
                                planes[place, dy, dx] += amounts[y, x, slot]
            scores[:] = 0
            for place in range(count):
                plane, peak = planes[place], 0.0
                for dy in range(5):
                    for dx in range(3):
                        rows[dy, dx] = 0.75 * plane[dy, dx + 1] + _SIDE_WEIGHT * (plane[dy, dx] + plane[dy, dx + 2])
                for dy in range(3):
                    for dx in range(3):
                        peak = max(peak, 0.75 * rows[dy + 1, dx] + _SIDE_WEIGHT * (rows[dy, dx] + rows[dy + 2, dx]))
                peaks[place] = peak
            strong = 0
            for place in range(count):
                strong += peaks[place] > 140
            for place in range(count):
                plane, peak = planes[place], peaks[place]
                across_ridge = min(max(plane[0, 2], plane[4, 2]), max(plane[2, 0], plane[2, 4]))
                across_ridge = min(across_ridge, max(plane[0, 0], plane[4, 4]), max(plane[0, 4], plane[4, 0]))
                # On a slope there is no line to keep, and the larger share wins.
                scale = (peak if across_ridge < _RIDGE * peak else 255.0) ** -1.15
                for down in range(zoom if peak > (255 * _FAINTEST_OUTLINE if strong > 1 else faintest) else 0):
                    for across in range(zoom):
                        value = 0.0
                        for dy in range(3):
                            for dx in range(3):
                                value += weights[down, dy] * weights[across, dx] * plane[dy + 1, dx + 1]
                        score = value * scale
                        if score > scores[down, across]:
                            scores[down, across] = score
                            cells[zoom * row + down, zoom * column + across] = local[place]


@kernel
def _despeckle(cells: Pixels, seen: Pixels, least: int) -> None:
    """Floods from each change of ink, never further than `least` cells. A smaller piece takes its main neighbour."""
    height, width = cells.shape
    queue: Ints = np.empty((least + 5, 2), np.int64)
    votes = np.zeros(256, np.int64)
    for row in range(height):
        for column in range(width):
            own = cells[row, column]
            if (
                seen[row, column]
                or (column and cells[row, column - 1] == own)
                or (row and cells[row - 1, column] == own)
            ):
                continue
            queue[0, 0], queue[0, 1], seen[row, column] = row, column, 1
            done, count, is_large = 0, 1, False
            votes[:] = 0
            while done < count and not is_large:
                y, x = queue[done, 0], queue[done, 1]
                done += 1
                for b, a in ((y - 1, x), (y, x - 1), (y, x + 1), (y + 1, x)):
                    if 0 <= b < height and 0 <= a < width:
                        if cells[b, a] != own:
                            votes[cells[b, a]] += 1
                        elif seen[b, a] == 2:
                            is_large = True
                        elif not seen[b, a]:
                            queue[count, 0], queue[count, 1], seen[b, a] = b, a, 1
                            count += 1
                is_large |= count >= least
            stays = is_large or votes.max() == 0
            for index in range(count):
                seen[queue[index, 0], queue[index, 1]] = 2
                cells[queue[index, 0], queue[index, 1]] = own if stays else votes.argmax()

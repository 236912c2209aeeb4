"""An ink's lines as open strokes along their middles, joined through junctions. What is too broad stays filled."""

import itertools
from collections import defaultdict
from dataclasses import dataclass

import cv2
import numpy as np
import scipy
import skimage

from core.system.arrays import Bools, Floats, Ints
from core.system.threads import kernel
from core.vector.inks.arcs import with_true_arcs
from core.vector.inks.chains import Chains
from core.vector.inks.polish import polished
from core.vector.inks.segments import fit_chains
from core.vector.trace.fit import Points

_BROAD = 2.6
"""What is this many times as wide as the usual line is a fill."""
_WIDEST_SHARE, _LONGEST_CORNER = 0.06, 5
_SPUR, _MOST_BEND = 1.6, 0.9
"""A branch shorter than this many radii is a bump. Two branches that turn by less, in radians, are one line."""
_STEPS = np.array([(0, 1), (1, 0), (0, -1), (-1, 0), (1, 1), (1, -1), (-1, -1), (-1, 1)])


@dataclass(frozen=True)
class Stroke:
    """Curves (N, 4), drawn with a round pen."""

    curves: Points
    width: float


def broad_parts(mask: Bools) -> Bools:
    """Where the ink is no line."""
    depth = cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, 5)
    ridge = depth[(depth > 0) & (depth >= cv2.dilate(depth, None))]
    radius = min(_BROAD * float(np.median(ridge)) + 1, _WIDEST_SHARE * max(mask.shape) / 2) if len(ridge) else np.inf
    if not (cores := depth > radius).any():
        return cores
    broad = mask & (cv2.distanceTransform((~cores).view(np.uint8), cv2.DIST_L2, 5) <= radius + 2)
    # A fill's corners reach further from its core than its sides do, and are no lines.
    count, pieces, facts, _ = cv2.connectedComponentsWithStats((mask & ~broad).view(np.uint8))
    touches = np.bincount(pieces[cv2.dilate(broad.view(np.uint8), None) > 0], minlength=count) > 0
    return mask & (broad | (touches & (facts[:, 2:4].max(1) < _LONGEST_CORNER * radius))[pieces])


def strokes_of(mask: Bools, coverage: Floats) -> list[Stroke]:
    """`mask` holds the lines at one cell a pixel or more, and `coverage` the ink's share of each pixel."""
    zoom = len(mask) // len(coverage)
    depth, skeleton = (
        cv2.distanceTransform(np.pad(mask, 1).view(np.uint8), cv2.DIST_L2, 5),
        np.pad(skimage.morphology.skeletonize(mask), 1),
    )
    cells, starts = _branches(skeleton)
    branches = [cells[a:b] for a, b in itertools.pairwise(starts)]
    lines = [(line - (0.5 + 0.5j)) / zoom for line in _joined(branches, depth)]
    if not lines:
        return []
    radii = [
        max(float(np.median(depth[(zoom * each.imag + 1).astype(int), (zoom * each.real + 1).astype(int)])) / zoom, 0.5)
        for each in lines
    ]
    centred, widths = zip(
        *(_centred(line, radius, coverage, zoom) for line, radius in zip(lines, radii, strict=True)), strict=True
    )
    ends = np.array([(-1, -1) if line[0] == line[-1] else (2 * n, 2 * n + 1) for n, line in enumerate(centred)])
    chains = Chains(np.concatenate(centred), np.cumsum([0, *map(len, centred)]), np.zeros_like(ends), ends)
    tolerances = 0.12 + 0.03 * np.array(widths)
    curves = with_true_arcs(polished(fit_chains(chains, tolerances), None, tolerances, 0), tolerances)
    return [Stroke(run, width) for run, width in zip(np.split(curves.points, curves.starts[1:-1]), widths, strict=True)]


@kernel
def _branches(skeleton: Bools) -> tuple[Points, Ints]:
    """Runs of cells between the skeleton's ends and forks, and its plain loops."""
    links = np.zeros(skeleton.shape, np.uint8)
    places = np.argwhere(skeleton)
    for y, x in places:
        for way in range(8):
            dy, dx = _STEPS[way, 0], _STEPS[way, 1]
            # A diagonal step counts only where there is no way round by the sides.
            if skeleton[y + dy, x + dx] and (way < 4 or not (skeleton[y + dy, x] or skeleton[y, x + dx])):
                links[y, x] |= 1 << way
    degrees, cells, starts = np.zeros(skeleton.shape, np.uint8), [0j for _ in range(0)], [0]
    for y, x in places:
        for way in range(8):
            degrees[y, x] += links[y, x] >> way & 1
    for loops in (False, True):
        for row, column in places:
            while (links[row, column] or degrees[row, column] == 0) and (loops or degrees[row, column] != 2):
                y, x = row, column
                cells.append(complex(x, y))
                degrees[y, x] = degrees[y, x] or 1
                while links[y, x]:
                    way = 0
                    while not links[y, x] >> way & 1:
                        way += 1
                    links[y, x] ^= 1 << way
                    y, x = y + _STEPS[way, 0], x + _STEPS[way, 1]
                    links[y, x] ^= 1 << (way & 4 | (way + 2) & 3)
                    cells.append(complex(x, y))
                    if degrees[y, x] != 2:
                        break
                starts.append(len(cells))
    return np.array(cells), np.array(starts)


def _joined(branches: list[Points], depth: Floats) -> list[Points]:
    def radius(point: complex) -> float:
        return float(depth[int(point.imag), int(point.real)])

    degrees: defaultdict[complex, int] = defaultdict(int)
    for branch in branches:
        degrees[branch[0]] += 1
        degrees[branch[-1]] += 1
    # Where lines cross, the skeleton forks twice, with a short bridge between; and a blunt end forks into spurs.
    junctions, kept = scipy.cluster.hierarchy.DisjointSet(degrees), []
    for branch in branches:
        forks, reach = (
            [end for end in (branch[0], branch[-1]) if degrees[end] > 2],
            _SPUR * max(map(radius, branch[[0, -1]])),
        )
        if len(forks) == 2 and len(branch) < 1.3 * reach + 2:
            junctions.merge(*forks)
        elif len(forks) != 1 or len(branch) > reach + 1:
            kept.append(branch)
    meeting: defaultdict[complex, list[tuple[int, int]]] = defaultdict(list)
    for number, branch in enumerate(kept):
        for end in (0, -1):
            meeting[junctions[branch[end]]].append((number, end))
    partners, trims, middles = {}, {}, {}
    for junction, ends in meeting.items():
        middle, trim, ways = (
            complex(np.mean(list(junctions.subset(junction)))),
            round(1.5 * radius(junction)) * (len(ends) > 2),
            {},
        )
        for number, end in ends:
            outward = kept[number][:: 1 if end == 0 else -1]
            # Near a fork the skeleton is pulled aside, so that part is left out.
            trims[number, end], middles[number, end] = min(trim, (len(outward) - 1) // 3), middle
            ways[number, end] = outward[min(3 * trim + 4, len(outward) - 1)] - outward[trims[number, end]] + 1e-9
        for bend, a, b in sorted((abs(np.angle(-ways[a] / ways[b])), a, b) for a, b in itertools.combinations(ends, 2)):
            if (bend < _MOST_BEND or len(ends) == 2) and a not in partners and b not in partners:
                partners[a], partners[b] = b, a
    lines, used = [], set[int]()
    for number, end in sorted(trims, key=partners.__contains__):
        parts, is_open = [], (number, end) not in partners
        first = middles[number, end]
        while number not in used:
            used.add(number)
            parts.append(
                kept[number][trims[number, 0] : len(kept[number]) - trims[number, -1]][:: 1 if end == 0 else -1]
            )
            last = middles[number, -1 - end]
            number, end = partners.get((number, -1 - end), (number, end))
        if parts:
            lines.append(np.concatenate([[first], *parts, [last]] if is_open else [*parts, parts[0][:1]]))
    return lines


def _centred(line: Points, radius: float, coverage: Floats, zoom: int) -> tuple[Points, float]:
    """Moved to the middle of the ink across it, and that ink's usual amount, which is the line's width."""
    along, closed = np.append(0, np.abs(np.diff(line)).cumsum()), len(line) > 4 and line[0] == line[-1]
    if along[-1] < 1:
        return line[0] + np.array([0, 0.01]), 2 * radius
    points = np.interp(np.linspace(0, along[-1], max(3, round(along[-1]) + 1)), along, line)[: -1 if closed else None]

    def smoothed(values: Points, sigma: float) -> Points:
        return scipy.ndimage.gaussian_filter1d(values, sigma, mode="wrap" if closed else "nearest")

    tangents = np.gradient(smoothed(points, 1 + 0.3 * radius))
    normals, offsets = 1j * tangents / (np.abs(tangents) + 1e-9), np.arange(-radius - 1.5, radius + 1.51, 0.5)
    across = points[:, None] + normals[:, None] * offsets - (0.5 + 0.5j)
    ink = scipy.ndimage.map_coordinates(coverage, [across.imag, across.real], order=1, output=np.float32) / 255
    amounts = 0.5 * ink.sum(1)
    width = float(np.median(amounts))
    # Where another line is near, the ink across says nothing of this one's middle.
    trusted = np.abs(amounts - width) < 0.25 * width + 0.1
    shifts = (ink @ offsets) / (ink.sum(1) + 1e-6) * trusted
    points = points + normals * shifts
    points = np.where(trusted, points, smoothed(points, 0.7))
    return np.append(points, points[:1] if closed else []), max(width, 0.1)

"""Grows regions from pixels by always joining the neighbours whose union loses least."""

from dataclasses import dataclass

import numpy as np

from core.flats import root_of
from core.system.arrays import Floats, Ints
from core.system.threads import inline, kernel, parallel_map

# A region's sums: pixels and colour, then what a linear ramp needs: x, y, xx, xy, yy, colour by x and colour by y.
COUNT, COLOUR, X, Y, XX, XY, YY, COLOUR_X, COLOUR_Y = 0, 1, 5, 6, 7, 8, 9, 10, 14
_FLAT_SUMS, _RAMP_SUMS = 5, 18

RAMP_PRICE = 0.25
"""The squared error that a gradient must remove to be worth its bytes."""
RAMP_TRUST = 0.8
"""Below 1, because a ramp also explains three quarters of a hard edge, and blurs it."""
_SHARE_PER_ROUND = 0.12
_STRIPS = 2
"""Their leaves are found side by side. It is not the number of cores, so that every machine gives one result."""


@dataclass(frozen=True)
class MergeTree:
    """Small regions, and the order in which they join. Undoing one join adds one path to a trace."""

    labels: Ints
    """(H, W): each pixel's small region."""
    children: Ints
    """The smaller region of each join, last join first."""
    parents: Ints
    gains: Floats
    """The squared error that undoing each join removes."""


def build_tree(image: Floats, leaves: int) -> MergeTree:
    """Join the pixels of premultiplied RGBA into `leaves` regions, and record how those go on to become one."""
    parts = np.array_split(image, _STRIPS if len(image) > 64 else 1)
    strips = parallel_map(lambda part: _leaves(part, max(1, leaves * len(part) // len(image))), parts)
    starts = np.cumsum([0, *(strip.max() + 1 for strip in strips)], dtype=np.int32)
    labels = np.concatenate([strip + start for strip, start in zip(strips, starts, strict=False)])
    _, children, parents, gains = _join(region_sums(image, labels, labels.max() + 1), *_borders(labels), 1)
    return MergeTree(labels, children[::-1], parents[::-1], gains[::-1])


def _leaves(image: Floats, count: int) -> Ints:
    height, width = image.shape[:2]
    pixels = np.arange(height * width, dtype=np.int32).reshape(height, width)
    sums = np.concatenate([np.ones((height * width, 1)), image.reshape(-1, 4)], axis=1, dtype=np.float64)
    roots = _join(sums, *_borders(pixels), count)[0]
    return np.asarray((np.cumsum(roots == pixels.ravel(), dtype=np.int32) - 1)[roots].reshape(height, width))


def _borders(labels: Ints) -> tuple[Ints, Ints, Floats]:
    first = np.concatenate([labels[:, :-1].ravel(), labels[:-1].ravel()])
    second = np.concatenate([labels[:, 1:].ravel(), labels[1:].ravel()])
    return first, second, np.ones(len(first), np.float32)


@kernel
def region_sums(image: Floats, labels: Ints, count: int) -> Floats:
    """The sums of each labelled region."""
    sums = np.zeros((count, _RAMP_SUMS))
    for row in range(labels.shape[0]):
        for column in range(labels.shape[1]):
            region, x, y = labels[row, column], column + 0.5, row + 0.5
            for offset, value in ((COUNT, 1.0), (X, x), (Y, y), (XX, x * x), (XY, x * y), (YY, y * y)):
                sums[region, offset] += value
            for channel in range(4):
                value = image[row, column, channel]
                sums[region, COLOUR + channel] += value
                sums[region, COLOUR_X + channel] += value * x
                sums[region, COLOUR_Y + channel] += value * y
    return sums


@inline
def _ramp_bonus(sums: Floats, a: int, b: int) -> float:
    """What a gradient would save over a flat colour on the union of regions `a` and `b`, or on `a` if they are one."""
    k = 0.0 if a == b else 1.0
    n = sums[a, COUNT] + k * sums[b, COUNT]
    if sums.shape[1] == _FLAT_SUMS or n < 40:
        return 0.0
    x, y = (sums[a, X] + k * sums[b, X]) / n, (sums[a, Y] + k * sums[b, Y]) / n
    xx = sums[a, XX] + k * sums[b, XX] - n * x * x + n
    xy = sums[a, XY] + k * sums[b, XY] - n * x * y
    yy = sums[a, YY] + k * sums[b, YY] - n * y * y + n
    explained = 0.0
    for channel in range(4):
        total = sums[a, COLOUR + channel] + k * sums[b, COLOUR + channel]
        by_x = sums[a, COLOUR_X + channel] + k * sums[b, COLOUR_X + channel] - total * x
        by_y = sums[a, COLOUR_Y + channel] + k * sums[b, COLOUR_Y + channel] - total * y
        explained += by_x * by_x * yy - 2 * by_x * by_y * xy + by_y * by_y * xx
    return max(0.0, RAMP_TRUST * explained / (xx * yy - xy * xy) - RAMP_PRICE)


@inline
def _loss(sums: Floats, bonus: Floats, a: int, b: int) -> float:
    """The squared error that joining two regions adds."""
    n, m, distance = sums[a, COUNT], sums[b, COUNT], 0.0
    for channel in range(COLOUR, COLOUR + 4):
        distance += (sums[a, channel] * m - sums[b, channel] * n) ** 2
    flat = distance / (n * m * (n + m))
    return flat if sums.shape[1] == _FLAT_SUMS else flat + bonus[a] + bonus[b] - _ramp_bonus(sums, a, b)


@inline
def _cost(loss: float, border: float) -> float:
    # A long border costs curves to keep, so ragged neighbours join before compact ones.
    return loss / np.sqrt(4.0 + border)


def _join(sums: Floats, first: Ints, second: Ints, borders: Floats, goal: int) -> tuple[Ints, Ints, Ints, Floats]:
    """Each round joins across the cheapest borders, in order: close to one heap of them all, and far faster."""
    regions, joined = len(sums), 0
    roots, bonus = np.arange(regions, dtype=np.int32), _bonuses(sums)
    joins, gains = np.empty((regions, 2), np.int32), np.empty(regions)
    while regions - joined > goal:
        first, second, borders = _gather_borders(roots, first, second, borders)
        costs = _costs(sums, bonus, first, second, borders)
        sample = np.sort(costs[:: 1 + len(costs) // 2000])
        limit = float(sample[int(_SHARE_PER_ROUND * len(sample))])
        cheap = np.flatnonzero(costs <= limit)
        order = cheap if len(cheap) > 20_000 else cheap[np.argsort(costs[cheap], kind="stable")]
        room = slice(joined, regions - goal)
        joined += _join_across(sums, bonus, roots, first, second, borders, order, limit, joins[room], gains[room])
    while not np.array_equal(roots, higher := roots[roots]):
        roots = higher
    return roots, joins[:joined, 0], joins[:joined, 1], gains[:joined]


@kernel
def _bonuses(sums: Floats) -> Floats:
    bonus = np.empty(len(sums))
    for region in range(len(sums)):
        bonus[region] = _ramp_bonus(sums, region, region)
    return bonus


@kernel
def _costs(sums: Floats, bonus: Floats, first: Ints, second: Ints, borders: Floats) -> Floats:
    costs = np.empty(len(first), np.float32)
    for edge in range(len(first)):
        costs[edge] = _cost(_loss(sums, bonus, first[edge], second[edge]), borders[edge])
    return costs


@kernel
def _join_across(
    sums: Floats, bonus: Floats, roots: Ints, first: Ints, second: Ints, borders: Floats, order: Ints, limit: float,
    joins: Ints, gains: Floats,
) -> int:  # fmt: skip
    """Fills `joins` with children and parents, while there is room. Returns how many."""
    joined = 0
    for edge in order:
        parent, child = root_of(roots, first[edge]), root_of(roots, second[edge])
        if parent == child or joined == len(joins):
            continue
        loss = _loss(sums, bonus, parent, child)
        if _cost(loss, borders[edge]) > limit + 1e-3 * abs(limit) + 1e-9:
            continue
        if sums[child, COUNT] > sums[parent, COUNT]:
            parent, child = child, parent
        roots[child] = parent
        for index in range(sums.shape[1]):
            sums[parent, index] += sums[child, index]
        bonus[parent] = _ramp_bonus(sums, parent, parent)
        joins[joined, 0], joins[joined, 1], gains[joined] = child, parent, loss
        joined += 1
    return joined


@kernel
def _gather_borders(roots: Ints, first: Ints, second: Ints, borders: Floats) -> tuple[Ints, Ints, Floats]:
    """One entry for each pair of regions that touch now, with the whole length of their border."""
    heads, chain = np.full(len(roots), -1, np.int32), np.empty(len(first), np.int32)
    for edge in range(len(first)):
        a, b = root_of(roots, first[edge]), root_of(roots, second[edge])
        if a != b:
            second[edge], chain[edge] = max(a, b), heads[min(a, b)]
            heads[min(a, b)] = edge
    lows, highs, lengths = np.empty_like(first), np.empty_like(second), np.empty_like(borders)
    slots = np.full(len(roots), -1, np.int32)
    count = 0
    for region in range(len(roots)):
        start, edge = count, heads[region]
        while edge >= 0:
            other = second[edge]
            if slots[other] < start:
                slots[other], lows[count], highs[count], lengths[count] = count, region, other, 0
                count += 1
            lengths[slots[other]] += borders[edge]
            edge = chain[edge]
    return lows[:count], highs[:count], lengths[:count]

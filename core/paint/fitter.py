"""A painting in progress: which proposed strokes earn a place, and which placed ones no longer do."""

import heapq

import numpy as np

from core.paint.geometry import COLUMNS, CORNERS, completed, outline, rows_of, spans_of
from core.paint.search import SLACK, WEIGHT, Limits, climb, climb_each, merit, score
from core.system.arrays import Floats, Ints
from core.system.threads import in_shares, inline, kernel

_WORTHLESS = 1e-4


class StrokeFitter:
    """Holds the target (H, W, 3), the canvas and the strokes laid so far."""

    def __init__(self, target: Floats, weight: Floats, limits: Limits, background: Floats | None = None) -> None:
        self.limits = limits
        self.target = np.ascontiguousarray(target, np.float32)
        self.weight = np.ascontiguousarray(weight, np.float32)
        self.background = np.median(self.target[::2, ::2].reshape(-1, 3), axis=0) if background is None else background
        self.strokes: Floats = np.empty((0, COLUMNS), np.float32)
        self.canvas = np.empty_like(self.target)
        self._sums = np.zeros((weight.shape[0], weight.shape[1] + 1, 5), np.float32)
        self._slack = np.empty_like(self.weight)
        _sum_target(self.target, self.weight, self._sums)
        self.repaint()

    def repaint(self) -> Floats:
        """Give each stroke the best colour for what shows of it. Returns the cost of removing each."""
        cost = _repaint(self.strokes, self.background, self.target, self.weight, self.canvas, self._slack)
        self._slack -= np.float32(self.limits.tolerance) * self.weight
        np.cumsum(self._slack, axis=1, out=self._sums[:, 1:, SLACK])
        return cost

    def error(self) -> Floats:
        """The weighted squared error that is left at each pixel."""
        difference = self.target - self.canvas
        return np.einsum("ijk,ijk->ij", difference, difference) * self.weight

    def colours(self) -> Floats:
        """The target's mean colour under the whole of each stroke, hidden or not."""
        return _mean_colours(self.strokes, self._sums)

    def nudge(self, strokes: Floats, rounds: int) -> tuple[Floats, Floats]:
        """Move proposals to where they gain most nearby. Returns them with their gains."""
        strokes = completed(strokes).astype(np.float32)
        gains = np.empty(len(strokes), np.float32)
        in_shares(climb_each, strokes, gains, self._sums, self.limits, rounds)
        return strokes, gains

    def lay_best(self, proposals: Floats, gains: Floats, count: int, rounds: int) -> None:
        """Lay up to `count` proposals, always the one that now lowers the error most."""
        if count > 0 and len(proposals):
            planes = self.target, self.weight, self.canvas, self._slack, self._sums
            chosen = _lay_best(proposals, gains, count, rounds, self.limits, *planes)
            self.strokes = np.concatenate([self.strokes, proposals[chosen]])

    def prune(self, count: int, protected: int = 0) -> None:
        """Drop the strokes that do no good, and the least useful beyond `count`, sparing the first `protected`."""
        cost = self.repaint()[protected:]
        while (excess := max(len(self.strokes) - count, int((cost <= 0).sum()))) > 0:
            # Two strokes that double for each other both look free, so a large excess goes in halves.
            drop = excess if excess <= 0.04 * count + 1 else excess // 2
            self.strokes = np.delete(self.strokes, protected + np.argsort(cost, kind="stable")[:drop], axis=0)
            cost = self.repaint()[protected:]


@kernel
def _sum_target(target: Floats, weight: Floats, sums: Floats) -> None:
    # Centred on grey, which keeps float32 sums of a long row precise.
    for row in range(target.shape[0]):
        for column in range(target.shape[1]):
            w = weight[row, column]
            for channel in range(3):
                sums[row, column + 1, channel] = sums[row, column, channel] + w * (target[row, column, channel] - 0.5)
            sums[row, column + 1, WEIGHT] = sums[row, column, WEIGHT] + w


@inline
def _set_pixel(
    row: int, column: int, colour: Floats, target: Floats, weight: Floats, canvas: Floats, slack: Floats
) -> None:
    """Slack is the error now, less the error of mid grey: the part of a gain that ignores the new colour."""
    total = 0.0
    for channel in range(3):
        wanted = target[row, column, channel]
        canvas[row, column, channel] = colour[channel]
        total += (wanted - colour[channel]) ** 2 - (wanted - 0.5) ** 2
    slack[row, column] = total * weight[row, column]


@kernel
def _mean_colours(strokes: Floats, sums: Floats) -> Floats:
    colours, corners = np.empty((len(strokes), 3), np.float32), np.empty((CORNERS + 1, 2))
    for index in range(len(strokes)):
        _, colours[index, 0], colours[index, 1], colours[index, 2] = score(strokes[index], sums, corners)
    return colours


@kernel
def _lay_best(
    proposals: Floats,
    gains: Floats,
    count: int,
    rounds: int,
    limits: Limits,
    target: Floats,
    weight: Floats,
    canvas: Floats,
    slack: Floats,
    sums: Floats,
) -> Ints:
    """Lazy greedy selection: a gain is measured again only when it reaches the top of the heap."""
    heap = [(-np.float64(gains[index]), index) for index in range(len(gains))]
    heapq.heapify(heap)
    chosen = np.empty(count, np.int64)
    colour, corners, columns = np.empty(3, np.float32), np.empty((CORNERS + 1, 2)), np.empty(CORNERS, np.int64)
    laid = 0
    while heap and laid < count:
        index = heapq.heappop(heap)[1]
        stroke = proposals[index]
        gain = merit(stroke, sums, limits, corners)
        if gain <= _WORTHLESS:
            continue
        if heap and gain < -heap[0][0]:
            heapq.heappush(heap, (-np.float64(gain), index))
            continue
        climb(stroke, sums, limits, rounds)
        _, colour[0], colour[1], colour[2] = score(stroke, sums, corners)
        top, bottom = rows_of(corners, len(canvas))
        for row in range(top, bottom):
            for span in range(spans_of(corners, row, canvas.shape[1], columns)):
                start, stop = columns[2 * span], columns[2 * span + 1]
                total = sums[row, start, SLACK]
                for column in range(start, stop):
                    _set_pixel(row, column, colour, target, weight, canvas, slack)
                    slack[row, column] -= limits.tolerance * weight[row, column]
                    total += slack[row, column]
                    if column + 1 < stop:
                        sums[row, column + 1, SLACK] = total
                change = total - sums[row, stop, SLACK]
                for column in range(stop, sums.shape[1]):
                    sums[row, column, SLACK] += change
        chosen[laid] = index
        laid += 1
    return chosen[:laid]


@kernel
def _repaint(
    strokes: Floats, background: Floats, target: Floats, weight: Floats, canvas: Floats, slack: Floats
) -> Floats:
    height, width = weight.shape
    bare = len(strokes)
    top_layer, second_layer = np.full((height, width), bare, np.int32), np.full((height, width), bare, np.int32)
    corners, columns = np.empty((CORNERS + 1, 2)), np.empty(CORNERS, np.int64)
    for index in range(bare):
        outline(strokes[index], 0.0, corners)
        top, bottom = rows_of(corners, height)
        for row in range(top, bottom):
            for span in range(spans_of(corners, row, width, columns)):
                for column in range(np.uint32(columns[2 * span]), np.uint32(columns[2 * span + 1])):
                    second_layer[row, column] = top_layer[row, column]
                    top_layer[row, column] = index

    # A hidden pixel counts a little, so that a covered stroke has a sensible colour to fall back on.
    totals = np.zeros((bare + 1, 4))
    for row in range(height):
        for column in range(width):
            for index, share in ((top_layer[row, column], 1.0), (second_layer[row, column], 0.01)):
                w = share * weight[row, column]
                for channel in range(3):
                    totals[index, channel] += w * target[row, column, channel]
                totals[index, 3] += w
    colours = (totals[:, :3] / np.maximum(totals[:, 3:], 1e-9)).astype(np.float32)
    colours[bare] = background

    cost = np.zeros(bare + 1, np.float32)
    for row in range(height):
        for column in range(width):
            shown, beneath = top_layer[row, column], second_layer[row, column]
            _set_pixel(row, column, colours[shown], target, weight, canvas, slack)
            change = 0.0
            for channel in range(3):
                wanted = target[row, column, channel]
                change += (wanted - colours[beneath, channel]) ** 2 - (wanted - colours[shown, channel]) ** 2
            cost[shown] += change * weight[row, column]
    return cost[:bare]

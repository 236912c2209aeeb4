"""A painting in progress: which proposed strokes earn a place, and which placed ones no longer do.

Strokes are opaque rectangles here. Running sums along each pixel row give a stroke's best colour and
the squared error it would remove in one step a row, whatever its area.
"""

import heapq

import numpy as np

from core.paint.geometry import ANGLE, LENGTH, WIDTH, X, Y, direction, rows_of, span_of
from core.system.arrays import Floats, Ints
from core.system.threads import in_shares, inline, kernel

MIN_WIDTH = 1.6
MIN_ELONGATION = 1.7
"""Length over width. Anything stubbier reads as a tile, not as a stroke."""

_WEIGHT, _SLACK = 3, 4
_WORTHLESS = 1e-4


class StrokeFitter:
    """Holds the target (H, W, 3), the canvas and the strokes laid so far."""

    def __init__(self, target: Floats, weight: Floats) -> None:
        self.target = np.ascontiguousarray(target, np.float32)
        self.weight = np.ascontiguousarray(weight, np.float32)
        self.background = np.median(self.target[::2, ::2].reshape(-1, 3), axis=0)
        self.strokes: Floats = np.empty((0, 5), np.float32)
        self.canvas = np.empty_like(self.target)
        self._sums = np.zeros((weight.shape[0], weight.shape[1] + 1, 5), np.float32)
        self._slack = np.empty_like(self.weight)
        _sum_target(self.target, self.weight, self._sums)
        self.repaint()

    def repaint(self) -> Floats:
        """Give each stroke the best colour for what shows of it. Returns the cost of removing each."""
        cost = _repaint(self.strokes, self.background, self.target, self.weight, self.canvas, self._slack)
        _sum_slack(self._slack, self._sums, 0, len(self._slack))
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
        strokes = np.array(strokes, np.float32)
        gains = np.empty(len(strokes), np.float32)
        in_shares(_nudge, strokes, gains, self._sums, rounds)
        return strokes, gains

    def lay_best(self, proposals: Floats, gains: Floats, count: int, rounds: int) -> None:
        """Lay up to `count` proposals, always the one that now lowers the error most."""
        if count > 0 and len(proposals):
            chosen = _lay_best(
                proposals, gains, count, rounds, self.target, self.weight, self.canvas, self._slack, self._sums
            )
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
            sums[row, column + 1, _WEIGHT] = sums[row, column, _WEIGHT] + w


@kernel
def _sum_slack(slack: Floats, sums: Floats, top: int, bottom: int) -> None:
    for row in range(top, bottom):
        total = 0.0
        for column in range(slack.shape[1]):
            total += slack[row, column]
            sums[row, column + 1, _SLACK] = total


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
def _score(stroke: Floats, sums: Floats) -> tuple[float, float, float, float]:
    """The error that the stroke would remove, and the colour with which it does."""
    cos, sin = direction(stroke)
    x, y, length, width = stroke[X], stroke[Y], stroke[LENGTH], stroke[WIDTH]
    top, bottom = rows_of(y, length, width, cos, sin, sums.shape[0])
    red = green = blue = weight = slack = np.float32(0)
    for row in range(top, bottom):
        start, stop = span_of(x, row + 0.5 - y, length, width, cos, sin, sums.shape[1] - 1)
        r, a, b = np.uint32(row), np.uint32(start), np.uint32(stop)
        red += sums[r, b, 0] - sums[r, a, 0]
        green += sums[r, b, 1] - sums[r, a, 1]
        blue += sums[r, b, 2] - sums[r, a, 2]
        weight += sums[r, b, _WEIGHT] - sums[r, a, _WEIGHT]
        slack += sums[r, b, _SLACK] - sums[r, a, _SLACK]
    if weight <= 1e-3:
        return 0.0, 0.0, 0.0, 0.0
    gain = slack + (red * red + green * green + blue * blue) / weight
    return float(gain), float(0.5 + red / weight), float(0.5 + green / weight), float(0.5 + blue / weight)


@kernel
def _mean_colours(strokes: Floats, sums: Floats) -> Floats:
    colours = np.empty((len(strokes), 3), np.float32)
    for index in range(len(strokes)):
        _, colours[index, 0], colours[index, 1], colours[index, 2] = _score(strokes[index], sums)
    return colours


@inline
def _keep_stroke_shaped(stroke: Floats) -> None:
    stroke[LENGTH] = max(stroke[LENGTH], MIN_WIDTH * MIN_ELONGATION)
    stroke[WIDTH] = max(min(stroke[WIDTH], stroke[LENGTH] / MIN_ELONGATION), MIN_WIDTH)


@kernel
def _climb(stroke: Floats, trial: Floats, sums: Floats, rounds: int) -> float:
    """Try moving each of the four sides and the angle, by steps that shrink every round."""
    _keep_stroke_shaped(stroke)
    best = _score(stroke, sums)[0]
    size = 0.3
    for _ in range(rounds):
        for move in range(5):
            for sign in (1.0, -1.0):
                cos, sin = direction(stroke)
                for index in range(5):
                    trial[index] = stroke[index]
                side = 0.5 if move % 2 else -0.5
                if move < 2:
                    step = sign * max(size * stroke[LENGTH], 0.7)
                    trial[LENGTH] += step
                    trial[X] += side * step * cos
                    trial[Y] += side * step * sin
                elif move < 4:
                    step = sign * max(size * stroke[WIDTH], 0.5)
                    trial[WIDTH] += step
                    trial[X] -= side * step * sin
                    trial[Y] += side * step * cos
                else:
                    trial[ANGLE] += sign * 2 * size * stroke[WIDTH] / stroke[LENGTH]
                _keep_stroke_shaped(trial)
                gain = _score(trial, sums)[0]
                if gain > best:
                    best = gain
                    for index in range(5):
                        stroke[index] = trial[index]
                    break
        size *= 0.7
    return best


@kernel
def _nudge(share: int, shares: int, strokes: Floats, gains: Floats, sums: Floats, rounds: int) -> None:
    trial = np.empty(5, np.float32)
    for index in range(share * len(strokes) // shares, (share + 1) * len(strokes) // shares):
        gains[index] = _climb(strokes[index], trial, sums, rounds)


@kernel
def _lay_best(
    proposals: Floats,
    gains: Floats,
    count: int,
    rounds: int,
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
    trial, colour = np.empty(5, np.float32), np.empty(3, np.float32)
    laid = 0
    while heap and laid < count:
        index = heapq.heappop(heap)[1]
        stroke = proposals[index]
        gain = _score(stroke, sums)[0]
        if gain <= _WORTHLESS:
            continue
        if heap and gain < -heap[0][0]:
            heapq.heappush(heap, (-np.float64(gain), index))
            continue
        _climb(stroke, trial, sums, rounds)
        _, colour[0], colour[1], colour[2] = _score(stroke, sums)
        cos, sin = direction(stroke)
        top, bottom = rows_of(stroke[Y], stroke[LENGTH], stroke[WIDTH], cos, sin, canvas.shape[0])
        for row in range(top, bottom):
            dy = row + 0.5 - stroke[Y]
            start, stop = span_of(stroke[X], dy, stroke[LENGTH], stroke[WIDTH], cos, sin, canvas.shape[1])
            total = sums[row, start, _SLACK]
            for column in range(start, stop):
                _set_pixel(row, column, colour, target, weight, canvas, slack)
                total += slack[row, column]
                if column + 1 < stop:
                    sums[row, column + 1, _SLACK] = total
            if stop > start:
                change = total - sums[row, stop, _SLACK]
                for column in range(stop, sums.shape[1]):
                    sums[row, column, _SLACK] += change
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
    for index in range(bare):
        stroke = strokes[index]
        cos, sin = direction(stroke)
        top, bottom = rows_of(stroke[Y], stroke[LENGTH], stroke[WIDTH], cos, sin, height)
        for row in range(top, bottom):
            start, stop = span_of(stroke[X], row + 0.5 - stroke[Y], stroke[LENGTH], stroke[WIDTH], cos, sin, width)
            for column in range(np.uint32(start), np.uint32(stop)):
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

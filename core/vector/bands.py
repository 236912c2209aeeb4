"""The rasterizer's two kernels, each over one band of pixel rows.

Drawing goes front to back, so that hidden pixels cost almost nothing, and leaves a tape of the fragments that can
matter. The gradient replays that tape back to front.
"""

from typing import NamedTuple

import numpy as np

from core.system.arrays import Bools, Floats, Ints
from core.system.threads import inline, kernel
from core.vector.edges import FAR, cells, coverage, leverage, reciprocal, swept, within
from core.vector.fills import Fills, between_stops, position
from core.vector.scene import FLAT

_FAINT = 2e-4
_DEEPEST_TAPE = 78
"""Fragments for the average pixel. Under that many veils, paths are drawn but get no gradient."""
_COVER, _SLOPE, _CLEAR = range(3)


class Outlines(NamedTuple):
    """Flattened paths."""

    edges: Floats
    starts: Ints
    extents: Floats
    even_odd: Bools


class Tape(NamedTuple):
    """The fragments of one band, top path first."""

    pixels: Ints
    values: Floats
    """Each fragment's coverage, the slope of that against winding, and how clear the paths above it are."""
    ends: Ints
    """Path p owns the fragments from `ends[p + 1]` to `ends[p]`."""


@kernel
def draw_band(outlines: Outlines, fills: Fills, band: Floats, top: int, keep_tape: bool) -> Tape:
    """Draw premultiplied RGBA into `band` (rows, width, 4), which starts clear at row `top` of the picture."""
    rows, width = band.shape[:2]
    image = band.reshape(-1, 4)
    winding = np.zeros((rows, width + 2), np.float32)
    spans = np.empty((rows, 2), np.int64)
    # `sight` is `clear` without its most opaque layer. That layer's gradient needs what lies just under it.
    clear, sight = np.ones(rows * width, np.float32), np.ones(rows * width, np.float32)
    pixels, values = np.empty(5 * rows * width, np.uint32), np.empty((5 * rows * width, 3), np.float32)
    ends = np.zeros(len(outlines.extents) + 1, np.int64)
    used = 0
    for path in range(len(outlines.extents) - 1, -1, -1):
        low, high = outlines.extents[path, 0], outlines.extents[path, 1]
        if high > top and low < top + rows:
            first, last = cells(low - top, high - top, 0, rows - 1)
            if used + (last - first) * width > len(pixels):
                pixels = np.concatenate((pixels, np.empty_like(pixels)))
                values = np.concatenate((values, np.empty_like(values)))
            for row in range(first, last):
                spans[row, 0], spans[row, 1] = width + 1, 0
            _wind(outlines.edges, outlines.starts[path], outlines.starts[path + 1], top, winding, spans)
            visible = sight if keep_tape else clear
            end = _scan(winding, spans, first, last, outlines.even_odd[path], visible, pixels, values, used)
            _composite(fills, path, pixels, values, used, end, top, width, image, clear, sight)
            used = end if keep_tape and end <= _DEEPEST_TAPE * rows * width else used
        ends[path] = used
    return Tape(pixels, values, ends)


@inline
def _in_band(
    edges: Floats, edge: int, top: int, rows: int
) -> tuple[float, float, float, float, float, float, int, int]:
    """An edge's start in the band, its extent, the reciprocals of that, and the range of rows that it crosses."""
    y, end_y = np.float64(edges[edge, 0, 1]) - top, np.float64(edges[edge, 1, 1]) - top
    if max(y, end_y) <= 0 or min(y, end_y) >= rows:
        return 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0, 0
    x = np.float64(edges[edge, 0, 0])
    dx, dy = edges[edge, 1, 0] - x, end_y - y
    first_row, last_row = cells(y, end_y, 0, rows - 1)
    return x, y, dx, dy, reciprocal(dx), reciprocal(dy), first_row, last_row


@inline
def _wind(edges: Floats, first: int, last: int, top: int, winding: Floats, spans: Ints) -> None:
    """Add the edges' exact signed areas to `winding`, as differences along each row."""
    rows, width = winding.shape[0], winding.shape[1] - 2
    for edge in range(np.uint64(first), np.uint64(last)):
        x, y, dx, dy, per_x, per_y, first_row, last_row = _in_band(edges, edge, top, rows)
        if first_row == last_row:
            continue
        for row in range(first_row, last_row):
            enter, leave = within(y, per_y, row, row + 1.0, 0.0, 1.0)
            left, right = cells(x + enter * dx, x + leave * dx, -1, width)
            r = np.uint64(row)
            spans[r, 0], spans[r, 1] = min(spans[r, 0], max(left, 0)), max(spans[r, 1], right + 1)
            for column in range(left, right):
                begin, end = enter, leave
                if right - left > 1:
                    begin, end = within(x, per_x, -FAR if column < 0 else column, column + 1.0, enter, leave)
                own, onward = swept(x, dx, dy, column, begin, end)
                winding[r, np.uint64(max(column, 0))] += own
                winding[r, np.uint64(column + 1)] += onward


@inline
def _scan(
    winding: Floats,
    spans: Ints,
    first: int,
    last: int,
    even_odd: bool,
    visible: Floats,
    pixels: Ints,
    values: Floats,
    used: int,
) -> int:
    """Turn `winding` into fragments where they can be seen, and leave it zero."""
    width = winding.shape[1] - 2
    fragment = np.uint64(used)
    for row in range(np.uint64(first), np.uint64(last)):
        total = cover = slope = 0.0
        for column in range(np.uint64(spans[row, 0]), np.uint64(min(spans[row, 1], width))):
            if winding[row, column] != 0:
                total += winding[row, column]
                winding[row, column] = 0
                cover, slope = coverage(total, even_odd)
            pixel = row * np.uint64(width) + column
            if cover > _FAINT and visible[pixel] > _FAINT:
                pixels[fragment] = pixel
                values[fragment, _COVER], values[fragment, _SLOPE] = cover, slope
                fragment += np.uint64(1)
        winding[row, width] = winding[row, width + 1] = 0
    return np.int64(fragment)  # type: ignore[return-value]


@inline
def _ramp(fills: Fills, path: int) -> tuple[float, float, float, float, float, float, float, float, int, int]:
    frame, focus = fills.frames[path], fills.foci[path]
    return (
        *(frame[0, 0], frame[0, 1], frame[0, 2], frame[1, 0], frame[1, 1], frame[1, 2]),
        *(focus[0], focus[1], fills.kinds[path], fills.spreads[path]),
    )


@inline
def _along(
    ramp: tuple[float, float, float, float, float, float, float, float, int, int], pixel: int, top: int, width: int
) -> float:
    ux, uy, u, vx, vy, v, focus_u, focus_v, kind, spread = ramp
    row = np.uint32(pixel) // np.uint32(width)
    x, y = np.int64(pixel) - np.int64(row) * width + 0.5, np.int64(row) + top + 0.5
    return position(ux * x + uy * y + u, vx * x + vy * y + v, focus_u, focus_v, kind, spread)


@inline
def _mix(colours: Floats, before: int, after: int, share: float) -> tuple[float, float, float, float]:
    a, b, t = np.uint64(before), np.uint64(after), np.float32(share)
    return (
        colours[a, 0] + t * (colours[b, 0] - colours[a, 0]),
        colours[a, 1] + t * (colours[b, 1] - colours[a, 1]),
        colours[a, 2] + t * (colours[b, 2] - colours[a, 2]),
        colours[a, 3] + t * (colours[b, 3] - colours[a, 3]),
    )


@inline
def _composite(
    fills: Fills,
    path: int,
    pixels: Ints,
    values: Floats,
    begin: int,
    end: int,
    top: int,
    width: int,
    image: Floats,
    clear: Floats,
    sight: Floats,
) -> None:
    colours, offsets, ramp = fills.colours, fills.offsets, _ramp(fills, path)
    first, last, shaded = fills.stop_starts[path], fills.stop_starts[path + 1], fills.kinds[path] != FLAT
    red, green, blue, opacity = _mix(colours, first, first, 0.0)
    for fragment in range(np.uint64(begin), np.uint64(end)):
        pixel = pixels[fragment]
        if shaded:
            before, after, share = between_stops(_along(ramp, pixel, top, width), offsets, first, last)
            red, green, blue, opacity = _mix(colours, before, after, share)
        alpha, through = values[fragment, _COVER] * opacity, clear[pixel]
        values[fragment, _CLEAR] = through
        shown = alpha * through
        image[pixel, 0] += shown * red
        image[pixel, 1] += shown * green
        image[pixel, 2] += shown * blue
        image[pixel, 3] += shown
        clear[pixel] = through - shown
        sight[pixel] = max(sight[pixel] - sight[pixel] * alpha, through)


@kernel
def differentiate_band(
    outlines: Outlines,
    fills: Fills,
    tape: Tape,
    band_gradient: Floats,
    top: int,
    edge_gradient: Floats,
    stop_gradient: Floats,
) -> None:
    """Add one band's part of the gradients of the edges (E, 2, 2) and stops (S, 5: RGBA, offset)."""
    rows, width = band_gradient.shape[:2]
    wanted, pixels, values = band_gradient.reshape(-1, 4), tape.pixels, tape.values
    colours, offsets = fills.colours, fills.offsets
    # Only the product of the picture so far with its gradient matters, which is one number a pixel.
    beneath, pressure = np.zeros(rows * width, np.float32), np.zeros(rows * width, np.float32)
    for path in range(len(outlines.extents)):
        begin, end = np.uint64(tape.ends[path + 1]), np.uint64(tape.ends[path])
        if begin == end:
            continue
        first, last, shaded = fills.stop_starts[path], fills.stop_starts[path + 1], fills.kinds[path] != FLAT
        ramp, before, after, share = _ramp(fills, path), first, first, 0.0
        red, green, blue, opacity = _mix(colours, first, first, 0.0)
        flat_red = flat_green = flat_blue = flat_opacity = 0.0
        for fragment in range(begin, end):
            pixel = pixels[fragment]
            if shaded:
                before, after, share = between_stops(_along(ramp, pixel, top, width), offsets, first, last)
                red, green, blue, opacity = _mix(colours, before, after, share)
            cover, through = values[fragment, _COVER], values[fragment, _CLEAR]
            r, g, b = wanted[pixel, 0], wanted[pixel, 1], wanted[pixel, 2]
            contrast = r * red + g * green + b * blue + wanted[pixel, 3] - beneath[pixel]
            beneath[pixel] += cover * opacity * contrast
            pressure[pixel] = through * contrast * opacity * values[fragment, _SLOPE]
            shown = through * cover * opacity
            pull = (shown * r, shown * g, shown * b, through * contrast * cover)
            if not shaded:
                flat_red, flat_green = flat_red + pull[0], flat_green + pull[1]
                flat_blue, flat_opacity = flat_blue + pull[2], flat_opacity + pull[3]
            elif through > 0:
                _pull_stops(pull, before, after, share, colours, offsets, stop_gradient)
        _pull_stops((flat_red, flat_green, flat_blue, flat_opacity), first, first, 0.0, colours, offsets, stop_gradient)
        _push(outlines.edges, outlines.starts[path], outlines.starts[path + 1], top, width, pressure, edge_gradient)
        for fragment in range(begin, end):
            pressure[pixels[fragment]] = 0


@inline
def _pull_stops(
    pull: tuple[float, float, float, float],
    before: int,
    after: int,
    share: float,
    colours: Floats,
    offsets: Floats,
    stop_gradient: Floats,
) -> None:
    a, b, along = np.uint64(before), np.uint64(after), 0.0
    for channel in range(4):
        stop_gradient[a, channel] += (1.0 - share) * pull[channel]
        stop_gradient[b, channel] += share * pull[channel]
        along += pull[channel] * (colours[b, channel] - colours[a, channel])
    along /= max(offsets[b] - offsets[a], 1e-9)
    stop_gradient[a, 4] -= (1.0 - share) * along
    stop_gradient[b, 4] -= share * along


@inline
def _push(edges: Floats, first: int, last: int, top: int, width: int, pressure: Floats, gradient: Floats) -> None:
    """Integrate the gradient of the winding along each edge; it pushes the edge along its normal."""
    rows = len(pressure) // width
    for edge in range(np.uint64(first), np.uint64(last)):
        x, y, dx, dy, per_x, per_y, first_row, last_row = _in_band(edges, edge, top, rows)
        if first_row == last_row:
            continue
        on_start = on_end = 0.0
        for row in range(first_row, last_row):
            enter, leave = within(y, per_y, row, row + 1.0, 0.0, 1.0)
            left, right = cells(x + enter * dx, x + leave * dx, 0, width - 1)
            for column in range(left, right):
                begin, end = within(x, per_x, column, column + 1.0, enter, leave)
                start_share, end_share = leverage(begin, end)
                here = pressure[np.uint64(row * width + column)]
                on_start, on_end = on_start + here * start_share, on_end + here * end_share
        gradient[edge, 0, 0] -= on_start * dy
        gradient[edge, 0, 1] += on_start * dx
        gradient[edge, 1, 0] -= on_end * dy
        gradient[edge, 1, 1] += on_end * dx

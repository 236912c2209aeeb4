"""The rasterizer's two kernels, each over one band of pixel rows.

Drawing goes front to back, so that hidden pixels cost almost nothing, and leaves a tape of the fragments that can
matter. The gradient replays that tape back to front.
"""

from typing import Any, NamedTuple

import numpy as np

from core.system.arrays import Bools, Floats, Ints
from core.system.threads import borrowing, inline, kernel
from core.vector.edges import FAR, cells, coverage, leverage, reciprocal, swept, within
from core.vector.fills import Fills, between_stops, position
from core.vector.scene import FLAT, LINEAR, PAD

_FAINT = 2e-4
_DEEPEST_TAPE = 78
"""Fragments for the average pixel. Under that many veils, paths are drawn but get no gradient."""
_COVER, _SLOPE, _CLEAR = range(3)

Colour = tuple[Any, Any, Any, Any]


class Outlines(NamedTuple):
    """Flattened paths."""

    edges: Floats
    starts: Ints
    extents: Floats
    """Of each path: its least and greatest y, and the most pixels that its edges can cross."""
    even_odd: Bools


class Tape(NamedTuple):
    """The fragments of one band, top path first."""

    pixels: Ints
    values: Floats
    """Each fragment's coverage, the slope of that against winding, and how clear the paths above it are."""
    ends: Ints
    """Path p owns the fragments from `ends[p + 1]` to `ends[p]`."""
    pieces: Ints
    """(N, 2): each part of an edge that lies in one pixel, as that pixel and that edge."""
    reaches: Floats
    """(N, 2): where along its edge it begins and ends."""
    piece_ends: Ints


@kernel
def draw_band(outlines: Outlines, fills: Fills, band: Floats, top: int, keep_tape: bool) -> Tape:
    """Draw premultiplied RGBA into `band` (rows, width, 4), which starts clear at row `top` of the picture."""
    rows, width = band.shape[:2]
    winding, spans = np.zeros((rows, width + 2), np.float32), np.empty((rows, 2), np.int64)
    # `sight` is `clear` without its most opaque layer. That layer's gradient needs what lies just under it.
    image, clear, sight = band.reshape(-1, 4), np.ones(rows * width, np.float32), np.ones(rows * width, np.float32)
    left, room = len(outlines.extents), 5 * rows * width
    ends, piece_ends = np.zeros(left + 1, np.int64), np.zeros(left + 1, np.int64)
    tape = _blank_tape(room, ends, piece_ends)
    while True:
        left = _draw_paths(outlines, fills, left, top, keep_tape, tape, winding, spans, image, clear, sight)
        if not left:
            return tape
        full, room = tape, 2 * room + int(outlines.extents[left - 1, 2])
        tape = _blank_tape(room, ends, piece_ends)
        _copy_tape(full, tape)


@inline
def _blank_tape(room: int, ends: Ints, piece_ends: Ints) -> Tape:
    pixels, values = np.empty(room, np.uint32), np.empty((room, 3), np.float32)
    return Tape(pixels, values, ends, np.empty((room, 2), np.uint32), np.empty((room, 2), np.float32), piece_ends)


@inline
def _copy_tape(full: Tape, tape: Tape) -> None:
    for index in range(len(full.pixels)):
        tape.pixels[index] = full.pixels[index]
        for part in range(3):
            tape.values[index, part] = full.values[index, part]
        for part in range(2):
            tape.pieces[index, part], tape.reaches[index, part] = full.pieces[index, part], full.reaches[index, part]


@borrowing
def _draw_paths(
    outlines: Outlines, fills: Fills, left: int, top: int, keep_tape: bool, tape: Tape, winding: Floats, spans: Ints,
    image: Floats, clear: Floats, sight: Floats,
) -> int:  # fmt: skip
    """The first `left` paths, top one first, until the tape is full. Returns how many are then left."""
    rows, width = winding.shape[0], winding.shape[1] - 2
    pixels, values, used, cut = tape.pixels, tape.values, tape.ends[left], tape.piece_ends[left]
    for path in range(left - 1, -1, -1):
        low, high = outlines.extents[path, 0], outlines.extents[path, 1]
        if high > top and low < top + rows:
            first, last = cells(low - top, high - top, 0, rows - 1)
            if max(used + (last - first) * width, cut + outlines.extents[path, 2]) >= len(pixels):
                return path + 1
            for row in range(first, last):
                spans[row, 0], spans[row, 1] = width + 1, 0
            start, stop = outlines.starts[path], outlines.starts[path + 1]
            wound = _wind(outlines.edges, start, stop, top, winding, spans, tape.pieces, tape.reaches, cut)
            visible = sight if keep_tape else clear
            end = _scan(winding, spans, first, last, outlines.even_odd[path], visible, pixels, values, used)
            _composite(fills, path, pixels, values, used, end, top, width, image, clear, sight)
            if keep_tape and used < end <= _DEEPEST_TAPE * rows * width:
                used, cut = end, wound
        tape.ends[path], tape.piece_ends[path] = used, cut
    return 0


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
def _wind(
    edges: Floats,
    first: int,
    last: int,
    top: int,
    winding: Floats,
    spans: Ints,
    pieces: Ints,
    reaches: Floats,
    cut: int,
) -> int:
    """Add the edges' exact signed areas to `winding`, as differences along each row, and their pieces from `cut` on."""
    piece = np.uint64(cut)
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
                begin, end = within(x, per_x, -FAR if column < 0 else column, column + 1.0, enter, leave)
                own, onward = swept(x, dx, dy, column, begin, end)
                winding[r, np.uint64(max(column, 0))] += own
                winding[r, np.uint64(column + 1)] += onward
                pieces[piece, 0], pieces[piece, 1] = row * width + column, edge
                reaches[piece, 0], reaches[piece, 1] = begin, end
                piece += np.uint64((column >= 0) & (column < width))
    return np.int64(piece)  # type: ignore[return-value]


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
        total = 0.0
        for column in range(np.uint64(spans[row, 0]), np.uint64(min(spans[row, 1], width))):
            total += winding[row, column]
            winding[row, column] = 0
            cover, slope = coverage(total, even_odd)
            # Written whether or not it is kept: a branch here would be mispredicted at every edge.
            pixels[fragment] = pixel = row * np.uint64(width) + column
            values[fragment, _COVER], values[fragment, _SLOPE] = cover, slope
            fragment += np.uint64(min(cover, visible[pixel]) > _FAINT)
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
def _stop(colours: Floats, stop: int) -> Colour:
    return colours[stop, 0], colours[stop, 1], colours[stop, 2], colours[stop, 3]


@inline
def _is_plain_ramp(fills: Fills, path: int) -> bool:
    """Linear, padded, and with two stops apart: every gradient of a trace, and so worth loops of its own."""
    first, last = fills.stop_starts[path], fills.stop_starts[path + 1] - 1
    is_linear = fills.kinds[path] == LINEAR and fills.spreads[path] == PAD
    return bool(is_linear and last == first + 1 and fills.offsets[last] - fills.offsets[first] > 0.01)


@inline
def _line(fills: Fills, path: int, top: int, width: int) -> tuple[float, float, float, int, float]:
    """The second stop's share at the band's first pixel, and its change by column and by row; the band's width."""
    frame, first, last = fills.frames[path], fills.stop_starts[path], fills.stop_starts[path + 1] - 1
    scale = 1 / max(fills.offsets[last] - fills.offsets[first], 0.01)
    origin = 0.5 * frame[0, 0] + (top + 0.5) * frame[0, 1] + frame[0, 2] - fills.offsets[first]
    return origin * scale, frame[0, 0] * scale, frame[0, 1] * scale, width, 1 / width


@inline
def _on_line(line: tuple[float, float, float, int, float], pixel: int) -> tuple[Any, bool]:
    """That share at a pixel, and whether it lies between the stops."""
    origin, per_column, per_row, width, per_width = line
    row = np.floor((pixel + 0.5) * per_width)
    share = np.float32(origin + per_column * pixel + (per_row - per_column * width) * row)
    return min(max(share, np.float32(0)), np.float32(1)), bool((share >= 0) & (share < 1))


@inline
def _between(start: Colour, stop: Colour, share: Any) -> Colour:
    return (
        start[0] + share * (stop[0] - start[0]),
        start[1] + share * (stop[1] - start[1]),
        start[2] + share * (stop[2] - start[2]),
        start[3] + share * (stop[3] - start[3]),
    )


@inline
def _added(total: Colour, pull: Colour, share: Any) -> Colour:
    return (
        total[0] + share * pull[0],
        total[1] + share * pull[1],
        total[2] + share * pull[2],
        total[3] + share * pull[3],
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
    plain, line = _is_plain_ramp(fills, path), _line(fills, path, top, width)
    red, green, blue, opacity = start = _stop(colours, first)
    stop = _stop(colours, last - 1)
    for fragment in range(np.uint64(begin), np.uint64(end)):
        pixel = pixels[fragment]
        if plain:
            red, green, blue, opacity = _between(start, stop, _on_line(line, pixel)[0])
        elif shaded:
            before, after, share = between_stops(_along(ramp, pixel, top, width), offsets, first, last)
            red, green, blue, opacity = _between(_stop(colours, before), _stop(colours, after), np.float32(share))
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
    wanted, width = band_gradient.reshape(-1, 4), band_gradient.shape[1]
    # Only the product of the picture so far with its gradient matters, which is one number a pixel.
    beneath, pressure = np.zeros(len(wanted), np.float32), np.zeros(len(wanted), np.float32)
    _replay(outlines, fills, tape, wanted, top, width, beneath, pressure, edge_gradient, stop_gradient)


@borrowing
def _replay(
    outlines: Outlines, fills: Fills, tape: Tape, wanted: Floats, top: int, width: int, beneath: Floats,
    pressure: Floats, edge_gradient: Floats, stop_gradient: Floats,
) -> None:  # fmt: skip
    pixels, values, colours, offsets = tape.pixels, tape.values, fills.colours, fills.offsets
    for path in range(len(outlines.extents)):
        begin, end = np.uint64(tape.ends[path + 1]), np.uint64(tape.ends[path])
        if begin == end:
            continue
        first, last, shaded = fills.stop_starts[path], fills.stop_starts[path + 1], fills.kinds[path] != FLAT
        ramp, before, after, share = _ramp(fills, path), first, first, 0.0
        plain, line = _is_plain_ramp(fills, path), _line(fills, path, top, width)
        red, green, blue, opacity = start = _stop(colours, first)
        stop, zero = _stop(colours, last - 1), np.float32(0)
        total: Colour = (zero, zero, zero, zero)
        on_stop = total
        rise, sliding, sliding_stop, along, inside = _added(stop, start, np.float32(-1)), zero, zero, zero, False
        for fragment in range(begin, end):
            pixel = pixels[fragment]
            if plain:
                along, inside = _on_line(line, pixel)
                red, green, blue, opacity = _between(start, stop, along)
            elif shaded:
                before, after, share = between_stops(_along(ramp, pixel, top, width), offsets, first, last)
                red, green, blue, opacity = _between(_stop(colours, before), _stop(colours, after), np.float32(share))
            cover, through = values[fragment, _COVER], values[fragment, _CLEAR]
            r, g, b = wanted[pixel, 0], wanted[pixel, 1], wanted[pixel, 2]
            contrast = r * red + g * green + b * blue + wanted[pixel, 3] - beneath[pixel]
            beneath[pixel] += cover * opacity * contrast
            pressure[pixel] = through * contrast * opacity * values[fragment, _SLOPE]
            shown = through * cover * opacity
            pull = (shown * r, shown * g, shown * b, through * contrast * cover)
            if not shaded:
                total = _added(total, pull, np.float32(1))
            elif plain:
                total, on_stop = _added(total, pull, np.float32(1) - along), _added(on_stop, pull, along)
                slide = (
                    pull[0] * rise[0] + pull[1] * rise[1] + pull[2] * rise[2] + pull[3] * rise[3] if inside else zero
                )
                sliding, sliding_stop = sliding + slide, sliding_stop + slide * along
            elif through > 0:
                _pull_stops(pull, before, after, share, colours, offsets, stop_gradient)
        for channel in range(4):
            stop_gradient[first, channel] += total[channel]
            stop_gradient[last - 1, channel] += on_stop[channel]
        if plain:
            stop_gradient[first, 4] -= (sliding - sliding_stop) / (offsets[last - 1] - offsets[first])
            stop_gradient[last - 1, 4] -= sliding_stop / (offsets[last - 1] - offsets[first])
        _push(
            outlines.edges,
            tape.pieces,
            tape.reaches,
            tape.piece_ends[path + 1],
            tape.piece_ends[path],
            pressure,
            edge_gradient,
        )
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
def _push(
    edges: Floats, pieces: Ints, reaches: Floats, first: int, last: int, pressure: Floats, gradient: Floats
) -> None:
    """The gradient of the winding pushes each piece of an edge along its normal."""
    for piece in range(np.uint64(first), np.uint64(last)):
        edge, here = pieces[piece, 1], pressure[pieces[piece, 0]]
        on_start, on_end = leverage(reaches[piece, 0], reaches[piece, 1])
        dx, dy = here * (edges[edge, 1, 0] - edges[edge, 0, 0]), here * (edges[edge, 1, 1] - edges[edge, 0, 1])
        gradient[edge, 0, 0] -= on_start * dy
        gradient[edge, 0, 1] += on_start * dx
        gradient[edge, 1, 0] -= on_end * dy
        gradient[edge, 1, 1] += on_end * dx

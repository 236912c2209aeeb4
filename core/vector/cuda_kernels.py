"""The rasterizer on CUDA: a block for each tile and a thread for each pixel, with the CPU kernels' own arithmetic."""

from typing import Any, cast

from numba import cuda

from core.system.arrays import Bools, Floats, Ints
from core.vector import fills
from core.vector.edges import FAR, coverage, leverage, reciprocal, swept, within
from core.vector.scene import FLAT

TILE = 8

# The simulator's arrays cannot be passed to code that is compiled for the CPU.
between_stops = cuda.jit(cast("Any", fills.between_stops).py_func, device=True)


@cuda.jit(device=True)
def _in_row(edges: Floats, edge: int, row: int) -> tuple[float, float, float, float, float]:
    """The edge's x, its extent, and the part of it that lies in the row."""
    x, y = float(edges[edge, 0, 0]), float(edges[edge, 0, 1])
    dx, dy = edges[edge, 1, 0] - x, edges[edge, 1, 1] - y
    enter, leave = within(y, reciprocal(dy), row + 0.0, row + 1.0, 0.0, 1.0)
    return x, dx, dy, enter, leave


@cuda.jit(device=True)
def _cover(edges: Floats, starts: Ints, even_odd: Bools, path: int, row: int, column: int) -> tuple[float, float]:
    winding = 0.0
    for edge in range(starts[path], starts[path + 1]):
        x, dx, dy, enter, leave = _in_row(edges, edge, row)
        if leave > enter:
            begin, end = within(x, reciprocal(dx), -FAR, column + 0.0, enter, leave)
            winding += (end - begin) * dy
            begin, end = within(x, reciprocal(dx), column + 0.0, column + 1.0, enter, leave)
            winding += swept(x, dx, dy, column, begin, end)[0]
    return coverage(winding, even_odd[path])


@cuda.jit(device=True)
def _stops(ramps: Floats, styles: Ints, offsets: Floats, path: int, row: int, column: int) -> tuple[int, int, float]:
    first, last, kind, spread = styles[path, 0], styles[path, 1], styles[path, 2], styles[path, 3]
    if kind == FLAT:
        return first, first, 0.0
    x, y, ramp = column + 0.5, row + 0.5, ramps[path]
    u, v = ramp[0] * x + ramp[1] * y + ramp[2], ramp[3] * x + ramp[4] * y + ramp[5]
    return between_stops(fills.position(u, v, ramp[6], ramp[7], kind, spread), offsets, first, last)


@cuda.jit(device=True)
def _channel(colours: Floats, before: int, after: int, share: float, channel: int) -> float:
    return colours[before, channel] + share * (colours[after, channel] - colours[before, channel])


@cuda.jit(device=True)
def _place() -> tuple[int, int, int, int]:
    """This thread's row and column, its tile, and its number in the tile."""
    column, row = cuda.grid(2)
    return row, column, cuda.blockIdx.y * cuda.gridDim.x + cuda.blockIdx.x, cuda.threadIdx.y * TILE + cuda.threadIdx.x


@cuda.jit
def draw(
    edges: Any, starts: Any, even_odd: Any, ramps: Any, styles: Any, colours: Any, offsets: Any, lists: Any,
    paths: Any, tape: Any, image: Any,
) -> None:  # fmt: skip
    """Front to back. Tile t holds `paths[lists[t]:lists[t + 1]]`, and `tape` keeps how clear it is above each."""
    row, column, tile, own = _place()
    if row >= image.shape[0] or column >= image.shape[1]:
        return
    clear = 1.0
    for entry in range(lists[tile + 1] - 1, lists[tile] - 1, -1):
        path, tape[entry, own] = paths[entry], clear
        cover = _cover(edges, starts, even_odd, path, row, column)[0] if clear > 0 else 0.0
        if cover > 0:
            before, after, share = _stops(ramps, styles, offsets, path, row, column)
            shown = clear * cover * _channel(colours, before, after, share, 3)
            for channel in range(3):
                image[row, column, channel] += shown * _channel(colours, before, after, share, channel)
            clear -= shown
    image[row, column, 3] = 1 - clear


@cuda.jit
def differentiate(
    edges: Any, starts: Any, even_odd: Any, ramps: Any, styles: Any, colours: Any, offsets: Any, lists: Any,
    paths: Any, tape: Any, wanted: Any, edge_gradient: Any, stop_gradient: Any,
) -> None:  # fmt: skip
    """Back to front, adding to the gradients of the edges (E, 2, 2) and the stops (S, 5: RGBA, offset)."""
    row, column, tile, own = _place()
    if row >= wanted.shape[0] or column >= wanted.shape[1]:
        return
    beneath = 0.0
    for entry in range(lists[tile], lists[tile + 1]):
        path, through = paths[entry], tape[entry, own]
        cover, slope = _cover(edges, starts, even_odd, path, row, column)
        if cover < 1e-6:
            continue
        before, after, share = _stops(ramps, styles, offsets, path, row, column)
        opacity, contrast = _channel(colours, before, after, share, 3), wanted[row, column, 3] - beneath
        for channel in range(3):
            contrast += wanted[row, column, channel] * _channel(colours, before, after, share, channel)
        beneath += cover * opacity * contrast
        if through == 0:
            continue
        along = 0.0
        for channel in range(4):
            pull = through * cover * (contrast if channel == 3 else opacity * wanted[row, column, channel])
            _share_out(stop_gradient, before, after, share, channel, pull)
            along += pull * (colours[after, channel] - colours[before, channel])
        _share_out(stop_gradient, before, after, share, 4, -along / max(offsets[after] - offsets[before], 1e-9))
        if slope != 0:
            _push(edges, starts, path, row, column, through * contrast * opacity * slope, edge_gradient)


@cuda.jit(device=True)
def _share_out(gradient: Any, before: int, after: int, share: float, channel: int, pull: float) -> None:
    cuda.atomic.add(gradient, (before, channel), (1 - share) * pull)
    if share > 0:
        cuda.atomic.add(gradient, (after, channel), share * pull)


@cuda.jit(device=True)
def _push(edges: Floats, starts: Ints, path: int, row: int, column: int, pressure: float, gradient: Any) -> None:
    for edge in range(starts[path], starts[path + 1]):
        x, dx, dy, enter, leave = _in_row(edges, edge, row)
        begin, end = within(x, reciprocal(dx), column + 0.0, column + 1.0, enter, leave)
        if end > begin:
            shares = leverage(begin, end)
            for side in range(2):
                cuda.atomic.add(gradient, (edge, side, 0), -pressure * shares[side] * dy)
                cuda.atomic.add(gradient, (edge, side, 1), pressure * shares[side] * dx)

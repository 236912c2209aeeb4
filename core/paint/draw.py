"""Draws paintings with their brush, and finds the colours that make one most like its target."""

import math
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from core.media.pixels import to_bytes
from core.paint import paper
from core.paint.brushes import Brush
from core.paint.geometry import (
    ANGLE,
    BEND,
    COLUMNS,
    CORNERS,
    LENGTH,
    TAPER,
    WIDTH,
    X,
    Y,
    narrowing,
    outline,
    rows_of,
    spans_of,
)
from core.paint.painting import Painting
from core.paint.prints import ACROSS, ALONG
from core.system.arrays import Floats, Ints, Pixels
from core.system.threads import inline, kernel, parallel_map

_BAND = 32
_THICKNESS, _PRINT, _MIRRORED = range(COLUMNS, COLUMNS + 3)
_OPAQUE = 0.002
_ROBUST = 0.06
"""Beyond this error a pixel pulls no harder on a colour, so that a stray highlight does not tint its stroke."""


class _Texture(NamedTuple):
    """Every print at every power-of-two size, each axis apart, since strokes stretch them unevenly."""

    texels: Floats
    """(N, 4): alpha, the share of it that the relief takes, the share of white, and the cast shadow."""
    levels: Ints
    """(prints, halvings across, halvings along, 3): first texel, rows and columns."""


class _Fragments(NamedTuple):
    strokes: Ints
    pixels: Ints
    shares: Floats


def draw(painting: Painting) -> Pixels:
    """The painting as RGB."""
    image = np.empty((painting.height, painting.width, 3), np.uint8)
    arguments = _arguments(painting)

    def draw_band(top: int) -> None:
        band = np.zeros(image[top : top + _BAND].shape, np.float32)
        _draw_band(*arguments, band, top, False)
        if painting.brush.transparent:
            band += paper.grain(painting.width, painting.height, top, len(band))[..., None] * (arguments[2] - band)
        image[top : top + _BAND] = cv2.convertScaleAbs(band, alpha=255)

    parallel_map(draw_band, range(0, painting.height, _BAND))
    return image


def with_solved_colours(painting: Painting, target: Floats, rounds: int = 8) -> Painting:
    """The picture is linear in its colours, so each round is one closed-form step of weighted least squares."""
    image, arguments = np.zeros(target.shape, np.float32), _arguments(painting)
    tops = range(0, painting.height, _BAND)
    bands = parallel_map(lambda top: _draw_band(*arguments, image[top : top + _BAND], top, True), tops)
    fragments = _Fragments(*(np.concatenate(column) for column in zip(*bands, strict=True)))
    colours = _solve(fragments, (target - image).reshape(-1, 3), arguments[1].copy(), rounds)
    return replace(painting, colours=colours)


def _arguments(painting: Painting) -> tuple[Floats, Floats, Floats, _Texture]:
    # Colours are rounded as the SVG and the JSON hold them.
    colours, background = (to_bytes(values) / np.float32(255) for values in (painting.colours, painting.background))
    strokes = np.column_stack([painting.strokes, painting.thickness, painting.marks()[:, :2]]).astype(np.float32)
    return strokes, colours, background, _texture(painting.brush)


@lru_cache(6)
def _texture(brush: Brush) -> _Texture:
    if not brush.prints:
        return _Texture(np.tile(np.array([brush.opacity, 0, 0, 0], np.float32), (4, 1)), np.array([[[[0, 2, 2]]]]))
    pictures = []
    for mark in brush.prints:
        shares = [mark.alpha * share for share in (1, np.abs(mark.relief), mark.relief.clip(0))]
        narrow = (np.stack(np.broadcast_arrays(*shares, mark.shadow), -1) * brush.opacity).astype(np.float32)
        for _ in range(int(math.log2(ACROSS))):
            short = narrow
            for _ in range(int(math.log2(ALONG))):
                pictures.append(short)
                short = (short[:, ::2] + short[:, 1::2]) / 2
            narrow = (narrow[::2] + narrow[1::2]) / 2
    shapes = np.array([picture.shape[:2] for picture in pictures])
    levels = np.column_stack([np.cumsum(shapes.prod(1)) - shapes.prod(1), shapes])
    texels = np.concatenate([picture.reshape(-1, 4) for picture in pictures])
    return _Texture(texels, levels.reshape(len(brush.prints), int(math.log2(ACROSS)), -1, 3))


@inline
def _halvings(texels: int, pixels: float, most: int) -> int:
    return min(max(int(math.log2(texels / max(pixels, 1e-3)) + 0.1), 0), most - 1)


@inline
def _bilinear(texels: Floats, first: int, columns: int, channel: int, right: float, down: float) -> float:
    top, bottom, one = np.uint64(first), np.uint64(first + columns), np.uint64(1)
    above = texels[top, channel] + right * (texels[top + one, channel] - texels[top, channel])
    below = texels[bottom, channel] + right * (texels[bottom + one, channel] - texels[bottom, channel])
    return float(above + down * (below - above))


@kernel
def _draw_band(
    strokes: Floats, colours: Floats, background: Floats, texture: _Texture, band: Floats, top: int, record: bool
) -> _Fragments:
    """Front to back, so that covered pixels are skipped."""
    height, width = band.shape[:2]
    clear = np.ones((height, width), np.float32)
    room = 4 * height * width * record
    owners, pixels, shares = np.empty(room, np.int32), np.empty(room, np.int32), np.empty(room, np.float32)
    used, texels, levels = 0, texture.texels, texture.levels
    corners, spans = np.empty((CORNERS + 1, 2)), np.empty(CORNERS, np.int64)
    for index in range(len(strokes) - 1, -1, -1):
        stroke = strokes[index]
        length, sag, thickness = stroke[LENGTH], stroke[BEND] * stroke[LENGTH], stroke[_THICKNESS]
        if abs(stroke[Y] - top - height / 2) > (length + stroke[WIDTH] + height) / 2 + abs(sag) + 1:
            continue
        cos, sin, side = math.cos(stroke[ANGLE]), math.sin(stroke[ANGLE]), 1 - 2 * stroke[_MIRRORED]
        across, along = _halvings(ACROSS, stroke[WIDTH], levels.shape[1]), _halvings(ALONG, length, levels.shape[2])
        first, rows, columns = levels[int(stroke[_PRINT]), across, along]
        # The margin holds the soft edge, and the curve's bulge beyond the polygon.
        outline(stroke, 0.5 + abs(sag) / 15 + stroke[TAPER] * stroke[WIDTH] / 100, corners)
        first_row, last_row = rows_of(corners, top + height)
        if record and used + height * width > len(owners):
            owners, pixels, shares = np.append(owners, owners), np.append(pixels, pixels), np.append(shares, shares)
        for row in range(max(first_row, top), last_row):
            dy = row + 0.5 - stroke[Y]
            for span in range(spans_of(corners, row, width, spans)):
                for column in range(spans[2 * span], spans[2 * span + 1]):
                    r, c, dx = np.uint64(row - top), np.uint64(column), column + 0.5 - stroke[X]
                    if clear[r, c] < _OPAQUE:
                        continue
                    u = dx * cos + dy * sin
                    place = min(max(2 * u / length, -1.0), 1.0)
                    v = side * (dy * cos - dx * sin - sag * place * place)
                    breadth = stroke[WIDTH] * (1 - stroke[TAPER] * narrowing(place))
                    cover = min(max(length / 2 + 0.5 - abs(u), 0.0), 1.0, length)
                    cover *= min(max(breadth / 2 + 0.5 - abs(v), 0.0), 1.0, breadth) * clear[r, c]
                    s = min(max((place + 1) / 2 * columns - 0.5, 0.0), columns - 1.001)
                    t = min(max((v / breadth + 0.5) * rows - 0.5, 0.0), rows - 1.001)
                    texel, right, down = first + int(t) * columns + int(s), s - int(s), t - int(t)
                    alpha, relief = cover * _bilinear(texels, texel, columns, 0, right, down), cover * thickness
                    share = alpha - relief * _bilinear(texels, texel, columns, 1, right, down)
                    white = relief * _bilinear(texels, texel, columns, 2, right, down)
                    for channel in range(3):
                        band[r, c, channel] += share * colours[index, channel] + white
                    clear[r, c] -= alpha + relief * _bilinear(texels, texel, columns, 3, right, down)
                    if record:
                        owners[used], pixels[used], shares[used] = index, row * width + column, share
                        used += 1
    for row in range(height):
        for column in range(width):
            for channel in range(3):
                band[row, column, channel] += clear[row, column] * background[channel]
    return _Fragments(owners[:used], pixels[:used], shares[:used])


@kernel
def _solve(fragments: _Fragments, residual: Floats, colours: Floats, rounds: int) -> Floats:
    """All strokes step at once, which converges because a pixel's shares add up to at most 1."""
    owners, pixels, shares = fragments.strokes.view(np.uint32), fragments.pixels.view(np.uint32), fragments.shares
    for _ in range(rounds):
        # A stroke that hardly shows keeps close to its colour, which the time-lapse shows in full.
        pull, weight = np.zeros_like(colours), np.full_like(colours, 1.0 / _ROBUST)
        for fragment in range(len(owners)):
            owner, pixel = owners[fragment], pixels[fragment]
            for channel in range(3):
                share = shares[fragment] / max(abs(residual[pixel, channel]), np.float32(_ROBUST))
                pull[owner, channel] += share * residual[pixel, channel]
                weight[owner, channel] += share
        change = np.clip(colours + np.float32(1.5) * pull / weight, np.float32(0), np.float32(1)) - colours
        colours += change
        for fragment in range(len(owners)):
            for channel in range(3):
                residual[pixels[fragment], channel] -= shares[fragment] * change[owners[fragment], channel]
    return colours

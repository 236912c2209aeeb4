"""Edges with the colour on each side: what motifs are recognised by, since a part of them is enough."""

from typing import NamedTuple

import cv2
import numpy as np

from core.system.arrays import Floats, Ints
from core.system.threads import inline, kernel

_WEAKEST = 0.014
_RINGING_SIDE = 13
_SIDE_STEP = 1.5


class Edges(NamedTuple):
    """Every edge point twice, once for each side: numbers 2k and 2k + 1."""

    points: Floats
    """(N, 2), to a fraction of a pixel."""
    normals: Floats
    """(N, 2), pointing away from the side."""
    colours: Floats
    """(N, channels) on the side."""
    numbers: Ints
    """(H, W): the even number of the edge at each pixel, or -1."""


def find_edges(image: Floats, ringing: float = 0) -> Edges:
    """The edges of a picture (H, W, channels), less those under `ringing` times as strong as one close by."""
    soft = cv2.GaussianBlur(np.ascontiguousarray(image, np.float32), (0, 0), 0.6)
    dx, dy = (cv2.Scharr(soft, cv2.CV_32F, *axis, scale=1 / 32) for axis in ((1, 0), (0, 1)))
    xx, xy, yy = (np.einsum("ijk,ijk->ij", a, b) for a, b in ((dx, dx), (dx, dy), (dy, dy)))
    strength = np.sqrt(0.5 * (xx + yy + np.hypot(xx - yy, 2 * xy)))
    floor = np.maximum(_WEAKEST, np.float32(ringing) * cv2.dilate(strength, np.ones((_RINGING_SIDE,) * 2, np.uint8)))
    return _ridges(soft, strength[..., None], floor, 0.5 * np.arctan2(2 * xy, xx - yy))


@inline
def colour_gap(seen: Floats, row: int, wanted: Floats, wanted_row: int, slack: float) -> float:
    """The squared distance between two colours, forgiving light that is up to `slack` dimmer or half that brighter."""
    cross = own = other = 0.0
    for channel in range(3):
        a, b = seen[row, channel], wanted[wanted_row, channel]
        cross, own, other = cross + a * b, own + a * a, other + b * b
    gain = min(max(cross / (other + 1e-6), 1 - slack), 1 + slack / 2)
    return own - 2 * gain * cross + gain * gain * other


@inline
def _sample(image: Floats, x: float, y: float, channel: int) -> float:
    x, y = min(max(x, 0.0), image.shape[1] - 1.001), min(max(y, 0.0), image.shape[0] - 1.001)
    column, row = int(x), int(y)
    above = image[row, column, channel] + (x - column) * (image[row, column + 1, channel] - image[row, column, channel])
    below = image[row + 1, column, channel]
    below += (x - column) * (image[row + 1, column + 1, channel] - below)
    return float(above + (y - row) * (below - above))


@kernel
def _ridges(image: Floats, strength: Floats, floor: Floats, angles: Floats) -> Edges:
    height, width, channels = image.shape
    room = 2 * np.count_nonzero(strength > _WEAKEST)
    points, normals = np.empty((room, 2), np.float32), np.empty((room, 2), np.float32)
    colours, numbers = np.empty((room, channels), np.float32), np.full((height, width), -1, np.int32)
    count = 0
    for row in range(1, height - 1):
        for column in range(1, width - 1):
            peak = strength[row, column, 0]
            if peak <= floor[row, column]:
                continue
            nx, ny = np.cos(angles[row, column]), np.sin(angles[row, column])
            behind, ahead = _sample(strength, column - nx, row - ny, 0), _sample(strength, column + nx, row + ny, 0)
            if peak < behind or peak <= ahead:
                continue
            shift = 0.5 * (ahead - behind) / (2 * peak - ahead - behind)
            x, y = column + shift * nx, row + shift * ny
            numbers[row, column] = count
            # A second pixel makes the line too thick for a diagonal walk to slip through.
            if numbers[row, column + 1] < 0 and abs(nx) > 0.35:
                numbers[row, column + 1] = count
            for sign in (1.0, -1.0):
                points[count, 0], points[count, 1] = x + 0.5, y + 0.5
                normals[count, 0], normals[count, 1] = sign * nx, sign * ny
                for channel in range(channels):
                    reach = sign * _SIDE_STEP
                    colours[count, channel] = _sample(image, x - reach * nx, y - reach * ny, channel)
                count += 1
    return Edges(points[:count].copy(), normals[:count].copy(), colours[:count].copy(), numbers)

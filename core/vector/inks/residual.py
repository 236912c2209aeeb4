"""Draws the chains exactly, in the pixels near them alone, and says how far each should move to match the picture."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from core.system.arrays import Floats, Ints, Pixels
from core.system.threads import inline, kernel
from core.vector.edges import OFF_GRID, cells, reciprocal, swept, within
from core.vector.inks.chains import OUTSIDE, Chains
from core.vector.inks.surface import Surface

_BAND = 5
_ROUNDS, _RATE, _LEASH = 6, 0.75, 1.2


class Band(NamedTuple):
    """The pixels near any chain, in row order. Colours are in the surface's metric."""

    places: Ints
    """(H, W + 1): the number of the first such pixel at or after each."""
    targets: Floats
    grounds: Floats
    """Each row's drawing starts from the outside, which counts as no colour."""
    colours: Floats
    """By ink."""


def band_of(surface: Surface, inks: Floats, chains: Chains) -> Band:
    """Wide enough for all that the chains may move."""
    height, width = surface.pixels.shape[:2]
    near = np.zeros((height, width), np.uint8)
    near[chains.points.imag.astype(int).clip(0, height - 1), chains.points.real.astype(int).clip(0, width - 1)] = 1
    places, targets = _gather(cv2.dilate(near, np.ones((_BAND, _BAND), np.uint8)), surface.pixels, surface.metric)
    colours = np.zeros((256, 4), np.float32)
    colours[: len(inks)] = inks @ surface.metric.T
    return Band(places, targets, np.zeros_like(targets), colours)


def refined(chains: Chains, band: Band) -> tuple[Chains, Floats]:
    """Each point moved along its normal to where the picture has its edge, and each chain's uncertainty in pixels."""
    points = chains.points.copy()
    noise = _refine(chains._replace(points=points), band)
    return chains._replace(points=points), noise


@kernel
def _gather(near: Pixels, pixels: Pixels, metric: Floats) -> tuple[Ints, Floats]:
    height, width = near.shape
    places, targets = (
        np.empty((height, width + 1), np.int32),
        np.zeros((np.count_nonzero(near) + height, 4), np.float32),
    )
    count = 0
    for row in range(height):
        for column in range(width):
            places[row, column] = count
            if near[row, column]:
                for axis in range(4):
                    for channel in range(4):
                        targets[count, axis] += metric[axis, channel] * pixels[row, column, channel]
                count += 1
        # One more for each row takes what is drawn past its end.
        places[row, width] = count
        count += 1
    return places, targets


@inline
def draw_edge(band: Band, start: complex, end: complex, right: int, left: int) -> None:
    """Add the step of colour across one straight edge, as differences along each row."""
    height, width = band.places.shape[0], band.places.shape[1] - 1
    x, y, dx, dy = start.real + OFF_GRID, start.imag, end.real - start.real, end.imag - start.imag
    per_x, per_y = reciprocal(dx), reciprocal(dy)
    first_row, last_row = cells(y, y + dy, 0, height - 1)
    for row in range(first_row, last_row):
        enter, leave = within(y, per_y, row, row + 1.0, 0.0, 1.0)
        first, last = cells(x + enter * dx, x + leave * dx, 0, width - 1)
        for column in range(first, last):
            begin, finish = within(x, per_x, column, column + 1.0, enter, leave) if last - first > 1 else (enter, leave)
            own, onward = swept(x, dx, dy, column, begin, finish)
            here, after = band.places[row, column], band.places[row, column + 1]
            for axis in range(4):
                step = band.colours[left, axis] - band.colours[right, axis]
                band.grounds[here, axis] += own * step
                band.grounds[after, axis] += onward * step


@inline
def subtract_drawing(band: Band) -> None:
    """Turn the differences in `grounds` into the picture less the drawing."""
    for row in range(len(band.places)):
        for axis in range(4):
            total = 0.0
            for index in range(band.places[row, 0], band.places[row, -1]):
                total += band.grounds[index, axis]
                band.grounds[index, axis] = band.targets[index, axis] - total


@inline
def wanted_shift(band: Band, point: complex, right: int, left: int) -> float:
    """How far the ink on the right should advance here, in pixels."""
    height, width = band.places.shape[0], band.places.shape[1] - 1
    x, y = min(max(point.real - 0.5, 0.0), width - 1.0), min(max(point.imag - 0.5, 0.0), height - 1.0)
    column, row, total, contrast = int(x), int(y), 0.0, 1e-3
    for b, a in ((row, column), (row, column + 1), (row + 1, column), (row + 1, column + 1)):
        if a < width and b < height and band.places[b, a + 1] > band.places[b, a]:
            weight = (1 - abs(x - a)) * (1 - abs(y - b))
            for axis in range(4):
                total += (
                    weight
                    * band.grounds[band.places[b, a], axis]
                    * (band.colours[right, axis] - band.colours[left, axis])
                )
    for axis in range(4):
        contrast += (band.colours[right, axis] - band.colours[left, axis]) ** 2
    return min(max(total / contrast, -0.6), 0.6)


@kernel
def _refine(chains: Chains, band: Band) -> Floats:
    points, rest, shifts = chains.points, chains.points.copy(), np.zeros(len(chains.points))
    normals, moved, noise = np.zeros_like(points), np.zeros(len(points)), np.zeros(len(chains.sides))
    for chain in range(len(chains.sides)):
        first, last, closed = chains.starts[chain], chains.starts[chain + 1] - 1, chains.ends[chain, 0] < 0
        for index in range(first if closed else first + 1, last if OUTSIDE not in chains.sides[chain] else 0):
            tangent = points[index + 1] - points[index - 1 if index > first else last - 1]
            normals[index] = -1j * tangent / (abs(tangent) + 1e-9)
    for _ in range(_ROUNDS):
        band.grounds[:] = 0
        for chain in range(len(chains.sides)):
            for index in range(chains.starts[chain], chains.starts[chain + 1] - 1):
                draw_edge(band, points[index], points[index + 1], chains.sides[chain, 0], chains.sides[chain, 1])
        subtract_drawing(band)
        for chain in range(len(chains.sides)):
            first, last, closed = chains.starts[chain], chains.starts[chain + 1] - 1, chains.ends[chain, 0] < 0
            for index in range(first, last + 1):
                shifts[index] = wanted_shift(band, points[index], chains.sides[chain, 0], chains.sides[chain, 1])
            for index in range(first, last):
                around = shifts[index + 1] + shifts[index - 1 if index > first else last - 1]
                moved[index] = min(max(moved[index] + _RATE * (0.5 * shifts[index] + 0.25 * around), -_LEASH), _LEASH)
                points[index] = rest[index] + moved[index] * normals[index]
            points[last] = points[first] if closed else points[last]
    for chain in range(len(chains.sides)):
        first, last = chains.starts[chain], chains.starts[chain + 1] - 1
        # What a smooth edge cannot have: the median roughness of the points, by their fourth difference.
        rough = [0.0 for _ in range(0)]
        for index in range(first + 4, last - 3):
            bend = (
                points[index - 4]
                - 4 * points[index - 2]
                + 6 * points[index]
                - 4 * points[index + 2]
                + points[index + 4]
            )
            rough.append(abs((bend * normals[index].conjugate()).real))
        noise[chain] = np.median(np.array(rough)) / math.sqrt(70) / 0.675 if rough else math.nan
    return noise

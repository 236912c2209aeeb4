"""Areas of flat art that are not flat: gradients and soft shadows."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np
import pathops
import scipy
from numpy.typing import NDArray

from core.system.arrays import Bools, Floats, Pixels
from core.vector.inks.chains import find_chains, thinned
from core.vector.inks.outlines import cut_shapes, loops_by_ink
from core.vector.inks.palette import areas_in
from core.vector.inks.segments import fit_chains
from core.vector.inks.surface import Surface, spread
from core.vector.inks.symmetry import edges_of
from core.vector.scene import LINEAR, RADIAL, Fill, Shape, contour_of
from core.vector.svg.outline import UnsupportedError, combined, path_of, shape_of

_CURVATURE, _STEEPEST = 1.5, 40
_SMALLEST, _MOST_AREAS, _MOST_NOISE = 60, 24, 3
_UNEVEN, _PLATEAU = 2.5, 2.0
_SAMPLES, _KNOTS = 3000, 40
_FAITHFUL, _STOP_SLACK = 1.6, 1.2
"""In levels: the error that a gradient may leave, and that leaving a stop out may add."""
_BAND_STEP, _MOST_BANDS = 3.0, 64


@dataclass(frozen=True)
class Shaded:
    """A picture with each shaded area made one colour, so that its outline can be found as an ink's is."""

    flattened: Surface
    smooth: Bools
    seeds: list[tuple[int, int]]
    """A column and a row well inside each."""


def find_shaded(surface: Surface) -> Shaded | None:
    """None if too much of it is shaded."""
    pixels = surface.weighted
    bend = cv2.absdiff(pixels, cv2.blur(pixels, (3, 3)))
    bar = _CURVATURE + 1.5 * surface.noise
    rough = ~cv2.inRange(bend, (0,) * 4, (bar,) * 4) | cv2.compare(spread(pixels, 3), _STEEPEST, cv2.CMP_GT)
    smooth = cv2.dilate(rough, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))) == 0
    areas = areas_in(surface.pixels, smooth)
    uneven = (areas.sizes > _SMALLEST) & (areas.deviations > _UNEVEN + surface.noise + 5 * surface.grain)
    if len(candidates := np.flatnonzero(uneven[1:]) + 1) > 2 * _MOST_AREAS:
        return None
    most = _MOST_AREAS if surface.noise <= _MOST_NOISE else 0
    ramps = (number for number in candidates if _has_ramp(pixels, areas.labels == number, surface.noise))
    if len(numbers := list(itertools.islice(ramps, most + 1))) > most:
        return None
    if not len(numbers):
        return Shaded(surface, smooth, [])
    flattened, seeds = surface.pixels.astype(np.float32), []
    for number in numbers:
        window = _around(areas.labels == number, 4)
        inside, own = areas.labels[window] == number, surface.pixels[window].astype(np.float32)
        field, distance = extended(own, inside)
        gap = np.linalg.norm(own - field, axis=-1)
        share = (
            (1 - gap / np.maximum(cv2.dilate(gap, np.ones((5, 5))), _STEEPEST / 2)) * (distance < 4.5) * ~smooth[window]
        )
        flattened[window] += np.maximum(share, inside)[..., None] * (areas.means[number] - field)
        row, column = np.unravel_index(
            cv2.distanceTransform(np.pad(inside, 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1].argmax(), inside.shape
        )
        seeds.append((int(column + window[1].start), int(row + window[0].start)))
    return Shaded(replace(surface, pixels=(flattened + 0.5).clip(0, 255).astype(np.uint8)), smooth, seeds)


@dataclass(frozen=True)
class Shading:
    """One fill; or a ground, and bands over it that each lie inside the last, so that no seam can open."""

    fill: Fill
    bands: Sequence[Shape] = ()

    def shapes(self, outline: Shape) -> list[Shape]:
        """The outline, shaded."""
        window, shapes = path_of(outline), [replace(outline, fill=self.fill)] if self.fill.colours[:, 3].any() else []
        for band in self.bands:
            try:
                shapes.append(
                    shape_of(combined(path_of(band), window, pathops.PathOp.INTERSECTION), band.fill, outline.layer)
                )
            except UnsupportedError:
                continue  # One band of many is a step of a few levels.
        return [shape for shape in shapes if shape.contours]


def shading_of(surface: Surface, inside: Bools) -> Shading | None:
    """Of those pixels. None if their colours follow neither a gradient nor one path through colour."""
    rows, columns = np.nonzero(inside)
    chosen = np.random.default_rng(0).integers(len(rows), size=_SAMPLES)
    places, colours = (
        np.column_stack([columns[chosen], rows[chosen]]) + 0.5,
        surface.pixels[rows[chosen], columns[chosen]].astype(float),
    )
    allowed = _FAITHFUL + 0.7 * surface.noise
    way = np.linalg.svd(colours - colours.mean(0), full_matrices=False)[2][0]
    fits = [_gradient(kind, places, colours, colours @ way) for kind in (LINEAR, RADIAL)]
    error, fill = fits[0] if fits[0][0] < 1.2 * fits[1][0] else fits[1]
    if error < allowed:
        return Shading(fill)
    way *= (
        np.sign(way[3])
        if np.ptp(colours[:, 3]) > 8
        else np.sign(np.mean(colours @ way) - np.median(colours @ way)) or 1
    )
    error, levels, table = _ramp(colours @ way, colours)
    return _banded(surface.pixels, inside, way, levels, table) if error < allowed else None


def _has_ramp(pixels: Pixels, inside: Bools, noise: float) -> bool:
    """Flat inks with a faint edge between them are uneven too, but all their colours lie on a few plateaus."""
    window, tolerance, margin = _around(inside, 1), 2 + noise, 1 + 2 * min(round(noise), 3)
    colours, ramp = pixels[window], inside[window].copy()
    sample = colours[ramp][:: 1 + ramp.sum() // 400].astype(np.float32)
    gaps = np.abs(sample[:, None] - sample).max(-1)
    near, flanks = (gaps <= 0.6 * tolerance).sum(1), ((gaps > tolerance) & (gaps <= 2.5 * tolerance)).sum(1)
    for colour in np.unique(sample[near > _PLATEAU * flanks + 3].astype(float), axis=0):
        ramp &= cv2.inRange(colours, colour - tolerance, colour + tolerance) == 0
    ramp &= cv2.erode(inside[window].view(np.uint8), np.ones((margin, margin), np.uint8)) > 0
    return bool(cv2.erode(ramp.view(np.uint8), np.ones((5, 5), np.uint8), borderValue=0).sum() > _SMALLEST / 2)


def _around(mask: Bools, margin: int) -> tuple[slice, slice]:
    x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
    return slice(max(0, y - margin), y + height + margin), slice(max(0, x - margin), x + width + margin)


def extended(values: NDArray[Any], inside: Bools) -> tuple[NDArray[Any], Floats]:
    """Each pixel takes the nearest value from inside. Also how far that is."""
    distance, nearest = cv2.distanceTransformWithLabels(
        (~inside).view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    return values[inside][nearest - 1], distance


def _ramp(along: Floats, colours: Floats) -> tuple[float, Floats, Floats]:
    """The colours as a function of `along`: its error, its knots, and its colour at each."""
    knots = np.linspace(along.min(), along.max() + 1e-9, _KNOTS)
    position = (along - knots[0]) / (knots[1] - knots[0])
    weights = (1 - np.abs(position[:, None] - np.arange(_KNOTS))).clip(0)
    bends = np.diff(np.eye(_KNOTS), 2, axis=0)
    table = np.linalg.solve(weights.T @ weights + 0.3 * bends.T @ bends + 1e-9 * np.eye(_KNOTS), weights.T @ colours)
    return float(np.sqrt(np.square(weights @ table - colours).max(1).mean())), knots, table.clip(0, 255)


def _gradient(kind: int, places: Floats, colours: Floats, strength: Floats) -> tuple[float, Fill]:
    def along(guess: Floats) -> Floats:
        return (
            places @ (np.cos(guess[0]), np.sin(guess[0])) if kind == LINEAR else np.linalg.norm(places - guess, axis=1)
        )

    def error(guess: Floats) -> float:
        bins = ((values := along(guess)) - values.min()) * (3 * _KNOTS / (np.ptp(values) + 1e-9))
        counts, sums = (np.bincount(bins.astype(int), weights) for weights in (None, strength - strength.mean()))
        return -float((sums**2 / np.maximum(counts, 1)).sum())

    extent = np.ptp(places, axis=0).max()
    if kind == LINEAR:
        guesses, step = np.linspace(0, np.pi, 24, endpoint=False)[:, None], 0.1
    else:
        guesses, step = places.mean(0) + extent * np.mgrid[-0.5:0.51:0.2, -0.5:0.51:0.2].reshape(2, -1).T, 0.1 * extent
    start = min(guesses, key=error)
    simplex = np.vstack([start, start + step * np.eye(len(start))])
    best = scipy.optimize.minimize(
        error, start, method="Nelder-Mead", options={"initial_simplex": simplex, "maxfev": 70}
    ).x
    miss, knots, table = _ramp(along(best), colours)
    kept = _turning_points(table)
    low = knots[0] if kind == LINEAR else 0
    if kind == LINEAR:
        cos, sin = np.cos(best[0]), np.sin(best[0])
        frame = np.array([[cos, sin, -low], [-sin, cos, 0]])
    else:
        frame = np.column_stack([np.eye(2), -best])
    return miss, Fill(
        straight_colours(table[kept]), (knots[kept] - low) / (knots[-1] - low), kind, frame=frame / (knots[-1] - low)
    )


def _turning_points(table: Floats) -> list[int]:
    kept = [0, len(table) - 1]
    while True:
        misses = np.abs(
            np.transpose([np.interp(range(len(table)), kept, channel[kept]) for channel in table.T]) - table
        ).max(1)
        if misses.max() < _STOP_SLACK:
            return kept
        kept = sorted([*kept, int(misses.argmax())])


def straight_colours(levels: Floats) -> Floats:
    """Premultiplied levels as straight RGBA from 0 to 1."""
    alpha = np.where(levels[:, 3:] > 254, 255, levels[:, 3:] * (levels[:, 3:] > 0.8))
    return np.hstack([levels[:, :3] / np.maximum(levels[:, 3:], 1), alpha / 255]).clip(0, 1)


def _banded(pixels: Pixels, inside: Bools, way: Floats, knots: Floats, table: Floats) -> Shading:
    window = _around(inside, 6)
    field = cv2.GaussianBlur(
        extended(pixels[window].astype(np.float32) @ way.astype(np.float32), inside[window])[0], (0, 0), 1.2
    )
    levels = np.linspace(knots[0], knots[-1], int(np.clip(np.ptp(knots) / _BAND_STEP, 2, _MOST_BANDS)) + 1)
    colours = np.transpose([np.interp(levels, knots, channel) for channel in table.T])
    bands = []
    for below, above, threshold in zip(colours, colours[1:], (levels[1:] + levels[:-1]) / 2, strict=False):
        # The paint that turns the band below into this one.
        alpha = 1 if below[3] > 254 else float(np.clip((above[3] - below[3]) / (255 - below[3]), 1 / 255, 1))
        paint = np.append((above - (1 - alpha) * below)[:3], 255 * alpha)
        chains = thinned(find_chains((field > threshold).view(np.uint8), 1), 1, 4)
        loops = loops_by_ink(edges_of(fit_chains(chains, np.full(len(chains.sides), 0.3)))).get(1, [])
        shift = complex(window[1].start, window[0].start)
        contours = [contour_of(curves + shift) for shape in cut_shapes(loops) for curves in shape]
        bands.append(Shape(contours, Fill(straight_colours(paint[None])), ""))
    return Shading(Fill(straight_colours(colours[:1])), bands)

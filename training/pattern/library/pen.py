"""The pen that motifs are drawn with. A figure is a mask over a square from -50 to 50; points are complex."""

import cmath
import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from core.media.svg.resvg import svg_pixels
from core.system.arrays import Bools, Ints
from core.vector.trace.fit import Points

SIDE, UNIT = 960, 8
"""Pixels in all, and to one unit. There is a margin around the square."""

MAIN, SECOND, GOLD, INK, CHALK = "main", "second", "gold", "ink", "chalk"


@dataclass(frozen=True)
class Part:
    """A figure and its paint. Ink and chalk lie flat; the others are outlined and shaded in bands."""

    figure: Bools
    paint: str = MAIN

    def placed(self, turn: float = 0, scale: float = 1, at: complex = 0, mirror: bool = False) -> "Part":
        """Mirrored left to right, turned clockwise by degrees, scaled, then moved."""
        matrix = cv2.getRotationMatrix2D((SIDE / 2 - 0.5, SIDE / 2 - 0.5), -turn, scale)
        matrix[:, 2] += UNIT * at.real, UNIT * at.imag
        figure = self.figure[:, ::-1] if mirror else self.figure
        return replace(self, figure=cv2.warpAffine(figure * np.uint8(255), matrix, (SIDE, SIDE)) > 127)


def path(data: str, stroke: float = 0, join: str = "round") -> Bools:
    """SVG path data, filled, or stroked to that width."""
    cap = "square" if join == "miter" else "round"
    style = f'fill="none" stroke="#000" stroke-width="{stroke}" stroke-linejoin="{join}" stroke-linecap="{cap}"'
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" width="{SIDE}" height="{SIDE}" viewBox="-60 -60 120 120">'
    return svg_pixels(f'{svg}<path d="{data}" {style if stroke else ""}/></svg>', (SIDE, SIDE))[..., 3] > 127


def both_sides(figure: Bools) -> Bools:
    """The figure with its mirror image."""
    return figure | figure[:, ::-1]


def ribbon(points: Points, *widths: float) -> Bools:
    """A line through the points, whose width passes through `widths` from end to end."""
    canvas = np.zeros((SIDE, SIDE), np.uint8)
    radii = np.interp(np.linspace(0, 1, len(points)), np.linspace(0, 1, len(widths)), widths) / 2
    for point, radius in zip(points * UNIT + (SIDE / 2 - 0.5) * (1 + 1j), radii * UNIT, strict=True):
        cv2.circle(canvas, (round(16 * point.real), round(16 * point.imag)), round(16 * radius), 1, -1, shift=4)
    return canvas.view(bool)


def disc(centre: complex, radius: float) -> Bools:
    """A filled circle."""
    return ribbon(np.array([centre], complex), 2 * radius)


def curve(*controls: complex) -> Points:
    """Points along a Bezier curve of any degree."""
    t, degree = np.linspace(0, 1, 700)[:, None], len(controls) - 1
    order = np.arange(degree + 1)
    return ([math.comb(degree, k) for k in order] * t**order * (1 - t) ** (degree - order)) @ np.array(
        controls, complex
    )


def spiral(centre: complex, radius: float, start: float, turns: float, end_radius: float = 1) -> Points:
    """From `radius` at `start` degrees, winding inwards: clockwise for positive `turns`."""
    t = np.linspace(0, 1, 900)
    return centre + (radius + (end_radius - radius) * t) * np.exp(1j * (math.radians(start) + math.tau * turns * t))


def polar(radius: float, degrees: float) -> complex:
    """A point by its distance and its angle, clockwise from straight up."""
    return cmath.rect(radius, math.radians(degrees - 90))


def around(count: int, *parts: Part, start: float = 0) -> list[Part]:
    """The parts repeated about the centre."""
    return [part.placed(start + 360 * index / count) for part in parts for index in range(count)]


def curl(centre: complex, radius: float, start: float, turns: float, paint: str = MAIN) -> list[Part]:
    """A round lobe with a spiral drawn into it."""
    groove = spiral(centre, radius, start, turns, 0.12 * radius)
    return [Part(disc(centre, radius), paint), Part(ribbon(groove, 2.2, 2.6, 2.8, 4), INK)]


def interlaced(strands: list[Points], width: float) -> list[Bools]:
    """Closed strands that pass alternately over and under at their crossings."""
    points = np.concatenate(strands)
    owner = np.repeat(np.arange(len(strands)), [len(strand) for strand in strands])
    step = np.abs(np.diff(strands[0])).max()
    reach = round(1.15 * width / step)
    ahead = np.concatenate([np.roll(strand, -1) for strand in strands]) - points
    is_across = np.abs((ahead[:, None] * ahead.conj()).imag) > 0.4 * np.abs(ahead[:, None] * ahead)
    distance = np.where(is_across, np.abs(points[:, None] - points), np.inf)
    nearest = distance.min(1)
    passes = [int(run[nearest[run].argmin()]) for run in _runs(np.flatnonzero(nearest < step))]
    figures = []
    for index, strand in enumerate(strands):
        figure = ribbon(strand, width)
        for under in [p for p in passes if owner[p] == index][::2]:
            over = int(distance[under].argmin())
            above = ribbon(points[max(0, over - reach) : over + reach], width)
            margin = ribbon(points[max(0, over - reach) : over + reach], width + 2.5) & ~above
            crossing = ribbon(points[max(0, under - reach) : under + reach], width + 0.6)
            figure = figure & ~(margin & crossing) & ~(above & (owner[over] != index))
        figures.append(figure)
    return figures


def _runs(indices: Ints) -> list[Ints]:
    return np.split(indices, np.flatnonzero(np.diff(indices) > 4) + 1)


def rounded_loop(corners: list[complex], softness: int) -> Points:
    """A closed polygon with its corners eased over `softness` of its 1,200 points."""
    closed = np.array([*corners, corners[0]])
    lengths = np.concatenate([[0], np.cumsum(np.abs(np.diff(closed)))])
    points = np.interp(np.linspace(0, lengths[-1], 1200, endpoint=False), lengths, closed)
    return np.mean([np.roll(points, shift) for shift in range(-softness, softness + 1)], axis=0)

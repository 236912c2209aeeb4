"""Polishes all strokes together by gradient descent through the vector rasterizer."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from core.paint.fitter import StrokeFitter
from core.paint.geometry import ANGLE, BEND, TAPER
from core.paint.search import MIN_ELONGATION, MOST_BEND
from core.system.arrays import Floats
from core.vector.adam import Adam
from core.vector.raster import Raster
from core.vector.scene import Fill, Scene, Shape, polygon

_CORNERS = np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j]) / 2
_UNIT = polygon(np.column_stack([_CORNERS.real, _CORNERS.imag])).reshape(-1, 2) @ [1, 1j]
"""The twelve control points of a unit square."""
_SQUARES = np.array([1, -1 / 3, -1 / 3, 1, 1, 1] * 2)
"""Those of `u**2` along its outline."""
_NARROWINGS = (1 + 4 * _UNIT.real + _SQUARES) / 4
_THINNEST = 0.8


def refine(fitter: StrokeFitter, steps: int, protected: int) -> Iterator[float]:
    """Move, turn and resize the fitter's strokes, but for the first `protected`. Yields the progress."""
    height, width = fitter.weight.shape
    strokes = np.concatenate([[[width / 2, height / 2, 2 * width, 2 * height, 0, 0, 0]], fitter.strokes])
    colours = np.pad(np.concatenate([fitter.background[None], fitter.colours()]), ((0, 0), (0, 1)), constant_values=1)
    scene = Scene.pack(width, height, [Shape([np.zeros((4, 3, 2))], Fill(colours[:1]), "strokes")] * len(strokes))
    target = np.dstack([fitter.target, np.ones_like(fitter.weight)])
    weight = np.repeat(fitter.weight[..., None], 4, axis=2)
    shape_adam, colour_adam = Adam(noise_floor=0.002), Adam(noise_floor=0.002)
    for step in range(steps):
        x, y, length, breadth, angle, bend, taper = strokes.T[..., None]
        turn = np.exp(1j * angle)
        sides = _UNIT.imag * (1 - taper * _NARROWINGS)
        arms = (length * _UNIT.real + 1j * (breadth * sides + bend * length * _SQUARES)) * turn
        raster = Raster(replace(scene, points=(x + 1j * y + arms).view(float).reshape(-1, 3, 2), colours=colours))
        gradients = raster.backward((raster.image - target).clip(-0.08, 0.08) * weight)
        pull = gradients.points.reshape(-1, 24).view(np.complex64)
        local = pull / turn
        # Measured in pixels at the stroke's ends, a turn is a step like any other.
        parts = [
            pull.real,
            pull.imag,
            local.real * _UNIT.real,
            local.imag * sides,
            (pull * arms.conj()).imag / length,
            local.imag * _SQUARES * fitter.limits.curved,
        ]
        decay = 0.52 + 0.48 * math.cos(math.pi * step / steps)
        change = shape_adam.step(np.stack(parts, -1).sum(1)[..., None], 0.6 * decay)[..., 0]
        change[:, ANGLE:] /= length
        change[: protected + 1] = 0
        strokes[:, :TAPER] += change * [0.7, 0.7, 1.5, 1, 1.5, 0.7]
        _keep_stroke_shaped(strokes[protected + 1 :])
        colours[1:, :3] = (colours[1:, :3] + colour_adam.step(gradients.colours[1:, :3], 0.02 * decay)).clip(0, 1)
        fitter.strokes = strokes[1:].astype(np.float32)
        yield (step + 1) / steps


def _keep_stroke_shaped(strokes: Floats) -> None:
    strokes[:, BEND] = strokes[:, BEND].clip(-MOST_BEND, MOST_BEND)
    strokes[:, 2] = strokes[:, 2].clip(_THINNEST * MIN_ELONGATION)
    strokes[:, 3] = strokes[:, 3].clip(_THINNEST, strokes[:, 2] / MIN_ELONGATION)

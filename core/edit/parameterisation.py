"""The numbers that our recipe optimises in a photograph, and how they become a scene."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from core.edit.constraints import Constraints, box_map, stiffness, visible_means
from core.edit.parameter import AdamParameter
from core.edit.views import Goal
from core.media.pixels import sample
from core.system.arrays import Floats
from core.vector.raster import Gradients
from core.vector.rig import Rig
from core.vector.scene import Scene, owners

_WARP_CELLS = (10, 28, 72)
_COLOUR_CELLS = (6, 18)
_BASIS = torch.tensor([[1.0, 1.0, 1.0], [1.0, -0.25, -1.0], [0.5, -0.5, 0.6]])
"""Luma, warm to cool, and magenta to green, as RGB."""


_WARP_RATES, _POINT_RATE = (0.12, 0.1, 0.07), 0.018
"""In pixels of a 448 px picture."""
_LUMA_RATE, _CHROMA_RATE, _WASH_RATE, _MATRIX_RATE = 0.014, 0.0035, 0.0025, 0.002
_STIFFNESS = 0.9
"""How much of the fine movement a straight edge resists."""


class SmoothParameters:
    """Points move mostly with smooth warps, and colours mostly in luma, so that few views give a clean picture."""

    def __init__(self, start: Scene, picture: Floats, goals: Sequence[Goal], constraints: Constraints) -> None:
        self._start, self._constraints, self._rig = start, constraints, Rig(start, constraints.span / 5)
        size = np.array([start.width, start.height], np.float32)
        unit = constraints.span / 448

        def cells(count: int) -> list[int]:
            return [max(2, round(count * side / constraints.span)) for side in size[::-1]]

        def positions(points: Floats) -> Tensor:
            return torch.tensor(2 * points / size - 1, dtype=torch.float32).view(1, 1, -1, 2)

        self._point_places = positions(start.points)
        self._mobility = torch.tensor(sample(constraints.where, start.points)[..., None])
        self._pliancy = torch.tensor(1 - _STIFFNESS * sample(stiffness(picture), start.points)[..., None])
        self._warps = [
            AdamParameter((1, 2, *cells(n)), rate * unit) for n, rate in zip(_WARP_CELLS, _WARP_RATES, strict=True)
        ]
        self._nudges = AdamParameter(start.points.shape, _POINT_RATE * unit)

        y, x = np.indices(constraints.where.shape) + 0.5
        boxes = [box_map(goal, (start.width, start.height)) for goal in goals]
        area, means = visible_means(start, [x, y, constraints.where, *boxes])
        # A stop that does not show yet takes the place of its path's first point.
        first = start.points[start.curve_starts[owners(start.stop_starts)], 0]
        guesses = np.column_stack([first, *(sample(field, first) for field in (constraints.where, *boxes))])
        means = np.where(area[:, None] > 0.5, means, guesses)
        self._stop_places = positions(means[:, :2])
        self._adjustable = torch.tensor(((means[:, 2:3] - 0.25) / 0.65).clip(0, 1), dtype=torch.float32)
        self._membership = torch.tensor(means[:, 3:], dtype=torch.float32)
        self._colours = torch.tensor(start.colours)
        self._tints = AdamParameter((len(area), 3), (_LUMA_RATE, _CHROMA_RATE, _CHROMA_RATE))
        self._washes = [AdamParameter((1, 3, *cells(count)), _WASH_RATE) for count in _COLOUR_CELLS]
        self._matrices = AdamParameter((len(goals), 4, 3), _MATRIX_RATE)
        self._posed: list[Tensor] = []

    def scene(self) -> Scene:
        """The scene as it stands."""
        scene, self._posed = self._start, []
        if self._constraints.shape:
            self._posed.append(move := self._move())
            scene = replace(scene, points=self._rig.pose(move.detach().numpy()))
        if self._constraints.colour:
            self._posed.append(colours := self._recolour())
            scene = replace(scene, colours=colours.detach().clamp(0, 1).numpy())
        return scene

    def descend(self, gradients: Gradients, pace: float) -> None:
        """Take one step."""
        pulls = []
        if self._constraints.shape:
            pulls.append(torch.from_numpy(self._rig.pull_back(gradients.points)))
        if self._constraints.colour:
            pull, colours = torch.from_numpy(gradients.colours), self._posed[-1].detach()
            # A colour that is out of range may come back, but not go further.
            pulls.append(pull * (pull * (colours - colours.clamp(0, 1)) >= 0))
        torch.autograd.backward(self._posed, pulls)
        for parameter in (*self._warps, self._nudges, self._tints, *self._washes, self._matrices):
            parameter.step(pace)

    def _move(self) -> Tensor:
        broad, *fine = (warp.value for warp in self._warps)
        broad, middle = (functional.interpolate(w, fine[1].shape[2:], mode="bicubic") for w in (broad, fine[0]))
        shifts = _read(torch.cat([broad, middle + fine[1]], 1), self._point_places).view(-1, 3, 4)
        shift = (shifts[..., :2] + self._pliancy * (shifts[..., 2:] + self._nudges.value)) * self._mobility
        return torch.cat([shift[:, :1], shift[:, 1:] - shift[:, :1]], 1)

    def _recolour(self) -> Tensor:
        centred = torch.cat([2 * self._colours[:, :3] - 1, torch.ones(len(self._colours), 1)], 1)
        change = self._tints.value + torch.einsum("sg,si,gio->so", self._membership, centred, self._matrices.value)
        for wash in self._washes:
            change = change + _read(wash.value, self._stop_places)
        return self._colours + functional.pad(change @ _BASIS * self._adjustable, (0, 1))


def _read(grid: Tensor, places: Tensor) -> Tensor:
    """A grid (1, C, H, W) at places (1, 1, N, 2), as (N, C)."""
    return functional.grid_sample(grid, places, padding_mode="border", align_corners=False)[0, :, 0].T

"""New tapered strokes that an edit can grow on flat art: stripes, cracks and hair that it has no shapes for."""

import math
from dataclasses import replace

import cv2
import numpy as np
import torch
from torch import Tensor

from core.edit.constraints import Constraints, sample
from core.edit.parameter import AdamParameter
from core.edit.recipe import Parameters
from core.system.arrays import Floats
from core.vector.raster import Gradients
from core.vector.scene import Fill, Scene, Shape

_LAYER = "accents"
_MOST = 280
_HAIRLINE, _THINNEST = 0.1, 1.2
"""A stroke needs some width to have a gradient, and more to be worth keeping."""
_STRETCH, _BEND, _WIDTH = 3, 4, 5


class Accents:
    """Lays strokes of no width over what `base` draws. CLIP turns, bends and widens those that it wants."""

    def __init__(self, base: Parameters, image: Floats, constraints: Constraints, rng: np.random.Generator) -> None:
        self._base, self._room = base, constraints.where * constraints.subject
        height, width = self._room.shape
        free = max(1, int(np.count_nonzero(constraints.where > 0.5)))
        self._unit = unit = math.sqrt(free / constraints.pages) / 384
        spots = np.argwhere(cv2.erode(self._room, np.ones((3, 3), np.uint8)) > 0.9)[:, ::-1]
        count = math.ceil(_MOST * constraints.pages * min(1, 4 * len(spots) / free))
        places = spots[rng.choice(len(spots), count)] + 0.5
        angles, lengths = rng.uniform(0, math.pi, count), unit * rng.uniform(10, 30, count)
        self._rest = torch.tensor(np.column_stack([places, angles, lengths]), dtype=torch.float32)
        under = sample(image, places)[:, :3]
        dark = rng.random(count) < 0.15 + 0.7 * under.mean(1)
        self._inks = torch.tensor(np.where(dark[:, None], 0.15 * under, 0.8 + 0.2 * under), dtype=torch.float32)
        self._form = AdamParameter((count, 6), (0.8 * unit, 0.8 * unit, 0.04, 0.03, 0.02, 0.25 * unit))
        self._tints = AdamParameter((count, 3), 0.0015)
        start = base.scene()
        self._curves, self._stops = len(start.points), len(start.colours)
        blank = Shape([np.zeros((2, 3, 2))], Fill(np.ones((1, 4))), _LAYER)
        self._layout = Scene.pack(width, height, [*start.shapes(), *[blank] * count])
        self._posed: list[Tensor] = []

    def scene(self) -> Scene:
        """The scene as it stands."""
        base = self._base.scene()
        self._posed = [self._outlines(), torch.nn.functional.pad(self._inks + self._tints.value, (0, 1), value=1)]
        points, colours = (posed.detach().numpy() for posed in self._posed)
        points, colours = np.concatenate([base.points, points]), np.concatenate([base.colours, colours.clip(0, 1)])
        return replace(self._layout, points=points, colours=colours)

    def descend(self, gradients: Gradients, pace: float) -> None:
        """Take one step."""
        points, colours = np.split(gradients.points, [self._curves]), np.split(gradients.colours, [self._stops])
        self._base.descend(Gradients(points[0], colours[0], gradients.offsets[: self._stops]), pace)
        torch.autograd.backward(self._posed, [torch.from_numpy(points[1]), torch.from_numpy(colours[1])])
        self._form.step(pace)
        self._tints.step(pace)
        form = self._form.value.detach()
        # A stroke that leaves the subject is drawn in, and thins away if it stays out.
        outside = torch.tensor(1 - sample(self._room, self._posed[0].detach().numpy())).view(-1, 6).mean(1)
        form[:, _STRETCH] = (form[:, _STRETCH] - 0.15 * pace * outside).clamp(-1, 1)
        form[:, _BEND].clamp_(-0.6, 0.6)
        form[:, _WIDTH] = (form[:, _WIDTH] - 0.4 * self._unit * pace * outside**2).clamp(min=0)

    def _outlines(self) -> Tensor:
        x, y, angle, length = self._rest.unbind(1)
        dx, dy, turn, stretch, bend, width = self._form.value.unbind(1)
        centre, along = torch.complex(x + dx, y + dy), torch.polar(length * stretch.exp(), angle + turn)
        sides = []
        for sign in (1, -1):
            bulge = 1j * along * (bend + sign * (width + _HAIRLINE) * 2 / 3 / along.abs())
            sides += [centre - sign * along, centre - sign * along / 3 + bulge, centre + sign * along / 3 + bulge]
        return torch.view_as_real(torch.stack(sides, 1)).view(-1, 3, 2)


def without_hairlines(scene: Scene, first: int) -> Scene:
    """The scene less the accents, from path `first` on, that never grew."""
    if len(scene) == first:
        return scene
    shapes = scene.shapes()
    grown = [s for s in shapes[first:] if 0.75 * math.dist(s.contours[0][0, 1], s.contours[0][1, 2]) > _THINNEST]
    return Scene.pack(scene.width, scene.height, [*shapes[:first], *grown])

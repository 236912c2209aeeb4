"""CLIPVG's recipe, as published."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
import torch
from torch import Tensor

from core.edit.constraints import Constraints, visible_means
from core.edit.guidance import Loss
from core.edit.recipe import Parameters, Problem
from core.edit.views import SQUARE, Goal, View, whole_view
from core.media.pixels import sample
from core.vector.raster import Gradients
from core.vector.scene import Scene

_WHOLE_WEIGHT, _PATCHES_WEIGHT = 30, 80
_PATCHES, _PATCH_SHARE, _PERSPECTIVE = 64, 0.8, 0.3
_POINT_RATE, _COLOUR_RATE, _PUBLISHED_SIDE = 0.2, 0.01, 512
_INWARD = 1 - 2 * SQUARE


class PaperRecipe:
    """The directional loss alone, over each whole box and its patches, with plain Adam."""

    steps = 150
    loss = Loss(direction=1, likeness=0, structure=0, padding="zeros", steady=False)

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self.parameters: Parameters = PaperParameters(problem.scene, problem.constraints)

    def views(self, step: int) -> list[View]:
        """65 for each goal."""
        return paper_views(self._problem.goals, self._problem.rng)

    def adjust(self, gradient: Tensor, seen: Tensor) -> Tensor:
        """CLIP's own."""
        return gradient

    def pace(self, progress: float) -> float:
        """Constant."""
        return self._problem.options.strength


def paper_views(goals: Sequence[Goal], rng: np.random.Generator) -> list[View]:
    """Each whole box, and its patches in perspective."""
    views = []
    for index, goal in enumerate(goals):
        origin, size = np.reshape(goal.box, (2, 2))
        side = _PATCH_SHARE * size.max()
        views.append(whole_view(goals, index, _WHOLE_WEIGHT))
        for _ in range(_PATCHES):
            patch = SQUARE * side + origin + rng.random(2) * (size - side)
            # As torchvision's RandomPerspective: the patch shrinks into a quadrilateral inside the view.
            shrunk = SQUARE + _INWARD * rng.uniform(0, _PERSPECTIVE / 2, (4, 2))
            to_picture = cv2.getPerspectiveTransform(shrunk.astype(np.float32), patch.astype(np.float32))
            corners = cv2.perspectiveTransform(SQUARE[None], to_picture)[0]
            views.append(View(index, corners, _PATCHES_WEIGHT / _PATCHES))
    return views


class PaperParameters:
    """Plain Adam on every point and colour."""

    def __init__(self, start: Scene, constraints: Constraints) -> None:
        self._start = start
        inside = (start.points > 0) & (start.points < (start.width, start.height))
        self._mobility = (inside * sample(constraints.where, start.points)[..., None]).astype(np.float32)
        self._adjustable = visible_means(start, [1 - constraints.where])[1] < 0.5
        self._move, self._colours = torch.zeros(start.points.shape), torch.tensor(start.colours)
        self._rates = (
            _POINT_RATE * constraints.span / _PUBLISHED_SIDE * constraints.shape,
            _COLOUR_RATE * constraints.colour,
        )
        self._adam = torch.optim.Adam([{"params": [self._move]}, {"params": [self._colours]}])

    def scene(self) -> Scene:
        """The scene as it stands."""
        points = self._start.points + self._move.numpy() * self._mobility
        return replace(self._start, points=points, colours=self._colours.numpy().copy())

    def descend(self, gradients: Gradients, pace: float) -> None:
        """Take one step."""
        self._move.grad = torch.from_numpy(gradients.points)
        self._colours.grad = torch.from_numpy(gradients.colours * self._adjustable)
        for group, rate in zip(self._adam.param_groups, self._rates, strict=True):
            group["lr"] = rate * pace
        self._adam.step()
        self._colours.clamp_(0, 1)

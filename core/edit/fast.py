"""Our recipe, which makes a tenth of the paper's views enough."""

from dataclasses import dataclass

import numpy as np
from torch import Tensor

from core.edit.accents import Accents
from core.edit.enrich import with_more_nodes, with_shading
from core.edit.guidance import Loss
from core.edit.parameterisation import SmoothParameters
from core.edit.recipe import Parameters, Problem
from core.edit.regulariser import Regulariser
from core.edit.views import SIDES, SQUARE, View

_DIRECTION_WITH_SOURCE, _DIRECTION_WITHOUT = 0.35, 0.15
_LEAST_VIEWS_A_GOAL = 2
_WIDEST_VIEW, _VIEW_RANGE, _PERSPECTIVE = 1.05, 0.55, 0.09


@dataclass(frozen=True)
class _Schedule:
    """How long an edit runs. Fewer steps are longer ones."""

    steps: int
    pace: float
    views: int
    cuda_views: int


_SCHEDULES = {"draft": _Schedule(50, 2.05, 4, 8), "standard": _Schedule(130, 1.2, 6, 32)}


class FastRecipe:
    """Smooth parameters, a loss that leans on plain likeness, steadier gradients and a regulariser."""

    def __init__(self, problem: Problem) -> None:
        self._problem, self._schedule = problem, _SCHEDULES[problem.options.quality]
        self.steps, self.parameters = self._schedule.steps, _parameters(problem)
        direction = _DIRECTION_WITH_SOURCE if problem.options.source else _DIRECTION_WITHOUT
        self.loss = Loss(direction, likeness=1, padding="reflection", steady=True)
        self._regulariser = Regulariser(problem.seen, problem.constraints)
        views = self._schedule.views if problem.on_cpu else self._schedule.cuda_views
        self._count = max(views * problem.constraints.pages, _LEAST_VIEWS_A_GOAL * len(problem.goals))

    def views(self, step: int) -> list[View]:
        """Crops in perspective, from wide to close. The goals take turns."""
        goals, count, rng, views = self._problem.goals, self._count, self._problem.rng, []
        for number in range(count):
            index = (step * count + number) % len(goals)
            origin, size = np.reshape(goals[index].box, (2, 2))
            side = np.sqrt(size.prod()) * (_WIDEST_VIEW - _VIEW_RANGE * (number + rng.random()) / count)
            # A long box is squeezed a little, so that more of it shows.
            extent = side * (size / size[::-1]) ** 0.2
            shape = SQUARE + rng.uniform(-_PERSPECTIVE, _PERSPECTIVE, (4, 2))
            corners = shape * extent + origin + rng.random(2) * (size - extent)
            corners = corners[[1, 0, 3, 2]] if rng.random() < 0.5 else corners
            views.append(View(index, corners, 1 / count, SIDES[step % len(SIDES)]))
        return views

    def adjust(self, gradient: Tensor, seen: Tensor) -> Tensor:
        """With the regulariser's pulls."""
        return seen.new_tensor(self._regulariser.adjust(gradient.numpy(force=True), seen.numpy(force=True)))

    def pace(self, progress: float) -> float:
        """It falls over the second half, so that the picture settles."""
        return self._schedule.pace * self._problem.options.strength * min(1, 2.2 * (1.03 - progress))


def _parameters(problem: Problem) -> Parameters:
    scene, constraints = problem.scene, problem.constraints
    # A copy's stand-ins must stay as its symbol has them.
    if not constraints.flat_art or any(scene.copies):
        return SmoothParameters(scene, problem.image, problem.goals, constraints)
    scene = with_more_nodes(scene, constraints) if constraints.shape else scene
    scene = with_shading(scene, constraints) if constraints.colour else scene
    parameters = SmoothParameters(scene, problem.image, problem.goals, constraints)
    if constraints.shape and constraints.colour:
        return Accents(parameters, problem.image, constraints, problem.rng)
    return parameters

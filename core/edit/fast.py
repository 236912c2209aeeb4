"""Our recipe, which makes a tenth of the paper's views enough."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from torch import Tensor

from core.edit.flat.lettering import Word
from core.edit.flat.warp import FlatParameters
from core.edit.guidance import Loss
from core.edit.parameterisation import SmoothParameters
from core.edit.recipe import Parameters, Problem
from core.edit.regulariser import Regulariser
from core.edit.views import SIDES, SQUARE, View
from core.system.arrays import Floats

_STRUCTURE = 0.45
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


_PHOTOGRAPH = {"draft": _Schedule(44, 2.5, 3, 8), "standard": _Schedule(105, 1.55, 5, 32)}
_FLAT_ART = {"draft": _Schedule(20, 2, 4, 8), "standard": _Schedule(50, 1, 6, 32)}


class _FastRecipe:
    """A few views, a loss that leans on plain likeness, and steadier gradients."""

    def __init__(self, problem: Problem, schedule: _Schedule, parameters: Parameters, structure: float) -> None:
        self._problem, self._schedule, self.steps, self.parameters = problem, schedule, schedule.steps, parameters
        direction = _DIRECTION_WITH_SOURCE if problem.options.source else _DIRECTION_WITHOUT
        self.loss = Loss(direction, likeness=1, structure=structure, padding="reflection", steady=True)
        views = schedule.views if problem.device.type == "cpu" else schedule.cuda_views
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
        """As it is."""
        return gradient

    def pace(self, progress: float) -> float:
        """It falls over the second half, so that the picture settles."""
        return self._schedule.pace * self._problem.options.strength * min(1, 2.2 * (1.03 - progress))


class PhotoRecipe(_FastRecipe):
    """Every path may change, and DINOv2 holds the structure."""

    def __init__(self, problem: Problem, affinities: Floats) -> None:
        parameters = SmoothParameters(problem.scene, problem.image, problem.goals, problem.constraints)
        super().__init__(
            problem, _PHOTOGRAPH[problem.options.quality], parameters, _STRUCTURE / problem.options.strength
        )
        self._regulariser = Regulariser(problem.seen, problem.constraints, affinities, problem.device)

    def adjust(self, gradient: Tensor, seen: Tensor) -> Tensor:
        """With the regulariser's pulls."""
        return self._regulariser.adjust(gradient, seen)


class FlatRecipe(_FastRecipe):
    """Only the warp, since the colourway is chosen by then. It cannot spoil the structure."""

    def __init__(self, problem: Problem, held: Sequence[Word]) -> None:
        parameters = FlatParameters(problem.scene, problem.seen, problem.constraints, held)
        super().__init__(problem, _FLAT_ART[problem.options.quality], parameters, 0)

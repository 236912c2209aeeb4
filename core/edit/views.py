"""The crops of the picture that CLIP is shown."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from core.system.arrays import Floats
from core.vector.trace.regions import Box

SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32)
_INWARD = 1 - 2 * SQUARE


@dataclass(frozen=True)
class Goal:
    """A prompt, and the box of the working picture that it speaks of."""

    prompt: str
    box: Box


@dataclass(frozen=True)
class View:
    """What CLIP is shown for one goal."""

    goal: int
    corners: Floats
    """(4, 2): the points of the picture that land on the view's corners, clockwise from the top left."""
    weight: float


def whole_view(goals: Sequence[Goal], goal: int, weight: float) -> View:
    """The goal's box, stretched square."""
    x, y, width, height = goals[goal].box
    return View(goal, SQUARE * (width, height) + (x, y), weight)


def paper_views(goals: Sequence[Goal], rng: np.random.Generator) -> list[View]:
    """CLIPVG's: each whole box at weight 30, and 64 patches in perspective at 80 in all."""
    views = []
    for index, goal in enumerate(goals):
        origin, size = np.reshape(goal.box, (2, 2))
        side = 0.8 * size.max()
        views.append(whole_view(goals, index, 30))
        for _ in range(64):
            patch = SQUARE * side + origin + rng.random(2) * (size - side)
            # As torchvision's RandomPerspective(0.3): the patch shrinks into a quadrilateral inside the view.
            shrunk = SQUARE + _INWARD * rng.uniform(0, 0.15, (4, 2))
            to_picture = cv2.getPerspectiveTransform(shrunk.astype(np.float32), patch.astype(np.float32))
            views.append(View(index, cv2.perspectiveTransform(SQUARE[None], to_picture)[0], 80 / 64))
    return views


def random_views(goals: Sequence[Goal], count: int, step: int, rng: np.random.Generator) -> list[View]:
    """`count` crops in perspective, from wide to close. The goals take turns."""
    views = []
    for number in range(count):
        index = (step * count + number) % len(goals)
        origin, size = np.reshape(goals[index].box, (2, 2))
        side = np.sqrt(size.prod()) * (1.05 - 0.55 * (number + rng.random()) / count)
        # A long box is squeezed a little, so that more of it shows.
        extent = side * (size / size[::-1]) ** 0.2
        corners = (SQUARE + rng.uniform(-0.09, 0.09, (4, 2))) * extent + origin + rng.random(2) * (size - extent)
        views.append(View(index, corners[[1, 0, 3, 2]] if rng.random() < 0.5 else corners, 1 / count))
    return views

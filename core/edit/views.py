"""The crops of the picture that CLIP is shown."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from core.system.arrays import Floats
from core.vector.scene import Scene
from core.vector.trace.regions import Box

SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32)
VIEW = 224
SIDES = (160, 192, VIEW)
"""CLIP was trained at the last. It still sees well at the others, which take less work."""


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
    side: int = VIEW


def whole_view(goals: Sequence[Goal], goal: int, weight: float) -> View:
    """The goal's box, stretched square."""
    x, y, width, height = goals[goal].box
    return View(goal, SQUARE * (width, height) + (x, y), weight)


def by_page(goals: Sequence[Goal], scene: Scene, pages: int) -> list[Goal]:
    """On a strip, a goal that is several pages long becomes one for each."""
    axis, split = int(scene.height > scene.width), []
    for goal in goals:
        origin, size = np.reshape(goal.box, (2, 2)).astype(float)
        count = max(1, round(pages * size[axis] / max(scene.width, scene.height)))
        size[axis] /= count
        corners = (origin + number * size * np.eye(2)[axis] for number in range(count))
        split += [goal] if count == 1 else [Goal(goal.prompt, (x, y, size[0], size[1])) for x, y in corners]
    return split

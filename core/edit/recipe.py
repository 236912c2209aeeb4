"""What an edit's loop asks of a recipe. `paper` is the published one, and `fast` is ours."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from core.edit.constraints import Constraints
from core.edit.flat.lettering import Word
from core.edit.guidance import Loss
from core.edit.spec import EditOptions
from core.edit.views import Goal, View
from core.system.arrays import Floats
from core.vector.raster import Gradients
from core.vector.scene import Scene


@dataclass(frozen=True)
class Problem:
    """What a recipe starts from."""

    scene: Scene
    """The paths that may change."""
    image: Floats
    """The whole unedited picture, premultiplied."""
    seen: Floats
    """The same in RGB, as CLIP sees it."""
    goals: Sequence[Goal]
    constraints: Constraints
    words: Sequence[Word]
    """Flat art's lettering."""
    options: EditOptions
    device: torch.device
    """CLIP's, which holds all pixels."""
    rng: np.random.Generator


class Parameters(Protocol):
    """One way to move a scene downhill."""

    def scene(self) -> Scene:
        """The scene as it stands."""

    def descend(self, gradients: Gradients, pace: float) -> None:
        """Take one step, `pace` times the usual length, given the gradients at the last `scene()`."""


class Recipe(Protocol):
    """Made from a `Problem`."""

    steps: int
    loss: Loss
    parameters: Parameters

    def views(self, step: int) -> list[View]:
        """What CLIP is shown, all at one size."""

    def adjust(self, gradient: Tensor, seen: Tensor) -> Tensor:
        """The gradient to descend, from CLIP's at the RGB picture."""

    def pace(self, progress: float) -> float:
        """The length of a step, as a multiple of the usual one."""

"""Adam for arrays, so that fitting a scene to a picture needs no torch."""

import numpy as np

from core.system.arrays import Floats


class Adam:
    """The last axis shares one step size, so a step keeps its gradient's direction: across an edge, not along it."""

    def __init__(self, noise_floor: float, momentum: float = 0.8, memory: float = 0.95) -> None:
        """Gradients below `noise_floor` move their values proportionally less."""
        self._noise_floor, self._momentum, self._memory = noise_floor, momentum, memory
        self._mean: Floats | float = 0.0
        self._square: Floats | float = 0.0
        self._steps = 0

    def step(self, gradient: Floats, rate: float) -> Floats:
        """What to add to the values."""
        self._steps += 1
        self._mean = self._momentum * self._mean + (1 - self._momentum) * gradient
        self._square = self._memory * self._square + (1 - self._memory) * np.einsum(
            "...i,...i->...", gradient, gradient
        )
        typical = np.sqrt(self._square / (1 - self._memory**self._steps)) + self._noise_floor
        return np.asarray(self._mean * (-rate / (1 - self._momentum**self._steps) / typical)[..., None])

"""One optimised tensor."""

from collections.abc import Sequence

import torch
from torch import Tensor

_MOMENTUM, _SHARING, _SPRING = 0.85, 0.5, 0.004


class AdamParameter:
    """A tensor that starts at zero, with its own Adam, whose step size is partly shared by the whole tensor.

    Plain Adam moves every value at full speed, even where the gradient is only noise: confetti and wobble. Sharing
    slows the values that CLIP hardly looks at, and a weak spring brings them home.
    """

    def __init__(self, shape: Sequence[int], rate: float | Sequence[float]) -> None:
        """`rate` is one number, or one for each place on the last axis."""
        self.value = torch.zeros(tuple(shape), requires_grad=True)
        self._rate, self._steps = torch.tensor(rate, dtype=torch.float32), 0
        self._mean: Tensor = torch.zeros_like(self.value)
        self._square: Tensor = torch.zeros_like(self.value)

    @torch.no_grad()
    def step(self, pace: float) -> None:
        """Descend the gradient that `backward` left, if it left one."""
        if (gradient := self.value.grad) is None:
            return
        self._steps += 1
        self._mean.lerp_(gradient, 1 - _MOMENTUM)
        self._square.lerp_(gradient.square(), max(0.02, 1 / self._steps))
        own = self._square.sqrt()
        typical = (own + _SHARING * own.mean()) / (1 + _SHARING) + 1e-12
        self.value -= pace * (self._rate * self._mean / typical + _SPRING * self.value)
        self.value.grad = None

"""The optimisers of a run."""

from typing import Any

import torch
from torch import Tensor

from training.recipe import Recipe, has_bfloat16


class KernelMuon(torch.optim.Optimizer):
    """Muon for convolution kernels, which torch's own refuses. It learns more from a step than Adam does."""

    def __init__(self, kernels: list[torch.nn.Parameter], rate: float) -> None:
        super().__init__(kernels, {"lr": rate})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        """Move each kernel along its momentum, with that momentum's singular values levelled."""
        rate = self.param_groups[0]["lr"]
        for kernel in self.param_groups[0]["params"]:
            if kernel.grad is not None:
                momentum = self.state[kernel].setdefault("momentum", torch.zeros_like(kernel)).lerp_(kernel.grad, 0.1)
                update = _levelled(kernel.grad.lerp(momentum, 0.9).flatten(1))
                # At this scale an update is as large as Adam's, so the two share a learning rate.
                kernel.mul_(1 - 0.02 * rate).sub_(
                    update.view(kernel.shape), alpha=0.2 * rate * max(update.shape) ** 0.5
                )


def _levelled(matrix: Tensor) -> Tensor:
    if matrix.shape[0] > matrix.shape[1]:
        return _levelled(matrix.T).T.contiguous()
    matrix = (matrix / (matrix.norm() + 1e-12)).to(torch.bfloat16 if has_bfloat16(matrix.device) else torch.float32)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), matrix, beta=3.4445)
    return matrix


def optimisers_of(recipe: Recipe) -> list[torch.optim.Optimizer]:
    """Each has one group, whose `peak` is the top of its schedule."""
    learned = [parameter for parameter in recipe.network.parameters() if parameter.requires_grad]
    if not learned:
        return []
    kernels = [p for p in learned if recipe.muon and p.ndim == 4 and min(p.shape[:2]) >= 16]
    others = [p for p in learned if not any(p is kernel for kernel in kernels)]
    rate = recipe.learning_rate
    optimisers: list[torch.optim.Optimizer] = [torch.optim.AdamW(others, rate, (0.9, 0.98), fused=True)]
    if kernels:
        optimisers.append(KernelMuon(kernels, rate))
    if recipe.critic is not None:
        optimisers.append(torch.optim.AdamW(recipe.critic.parameters(), 1e-3, (0.3, 0.99), fused=True))
    for optimiser in optimisers:
        optimiser.param_groups[0]["peak"] = optimiser.param_groups[0]["lr"]
    return optimisers

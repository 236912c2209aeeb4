"""Paint Transformer's stroke loss: Hungarian matching on L1, Gaussian Wasserstein distance and the keep neuron."""

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor
from torch.nn import functional


def wasserstein(first: Tensor, second: Tensor) -> Tensor:
    """Squared 2-Wasserstein distance between strokes (..., 5), each taken as a Gaussian."""
    (a1, b1), (a2, b2) = (first[..., 2:4] / 2).unbind(-1), (second[..., 2:4] / 2).unbind(-1)
    aligned = (first[..., 4] - second[..., 4]).cos().square()
    # For 2x2 matrices, the trace of a square root needs only a trace and a determinant.
    product = aligned * ((a1 * a2) ** 2 + (b1 * b2) ** 2) + (1 - aligned) * ((a1 * b2) ** 2 + (b1 * a2) ** 2)
    shared = (product + 2 * a1 * b1 * a2 * b2).sqrt()
    return (first[..., :2] - second[..., :2]).square().sum(-1) + a1**2 + b1**2 + a2**2 + b2**2 - 2 * shared


def parameter_l1(first: Tensor, second: Tensor) -> Tensor:
    """L1 between strokes (..., 5). Angles are compared in half turns, the short way round."""
    turn = (first[..., 4] - second[..., 4]) / torch.pi
    return (first[..., :4] - second[..., :4]).abs().sum(-1) + (turn - turn.round()).abs()


def stroke_losses(strokes: Tensor, keep: Tensor, truth: Tensor, showing: Tensor) -> dict[str, Tensor]:
    """Match predictions (N, Q, 5) to the true strokes (N, S, 5) that show, and score the pairs."""
    l1 = parameter_l1(strokes[:, :, None], truth[:, None])
    distance = wasserstein(strokes[:, :, None], truth[:, None])
    costs = (l1 + 10 * distance - 0.2 * keep.sigmoid()[..., None]).detach().cpu().numpy()
    matched = np.zeros(costs.shape, np.float32)
    for patch, shows in enumerate(showing.cpu().numpy()):
        queries, columns = linear_sum_assignment(costs[patch][:, shows])
        matched[patch, queries, np.flatnonzero(shows)[columns]] = 1
    pairs = torch.from_numpy(matched).to(strokes.device)
    count = pairs.sum().clamp(min=1)
    return {
        "l1": (l1 * pairs).sum() / count,
        "wasserstein": 10 * (distance * pairs).sum() / count,
        "keep": functional.binary_cross_entropy_with_logits(keep, pairs.sum(-1)),
    }


def decision(keep: Tensor) -> Tensor:
    """The binary neuron: a step going forward, a sigmoid going back."""
    soft = keep.sigmoid()
    return (keep > 0) + soft - soft.detach()

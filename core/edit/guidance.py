"""The losses over views of the picture, and their gradient."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from core.edit.clip import Clip
from core.edit.structure import SIDE, StructureTower
from core.edit.views import SQUARE, Goal, View, whole_view
from core.system.arrays import Floats
from core.system.threads import budget, parallel_map

_CPU_CHUNK, _CUDA_CHUNK = 4, 72
_STRUCTURE_VIEWS = 6
"""For each goal. They are shifted against one another, so that no patch's edge stays in one place."""
_STRAINED = 0.018
"""The error of the worst twentieth of the patches at which the structure is held with its full weight."""
_LOSS_SCALE = 16
"""Keeps half-precision gradients from underflowing. Every optimiser here ignores the scale."""


@dataclass(frozen=True)
class Loss:
    """The weights of its terms, and how views are taken."""

    direction: float
    """A view's embedding should move from its goal's first one as the text's does from source to prompt."""
    likeness: float
    """It should simply be like the prompt's."""
    structure: float
    """The greatest length of the gradient that holds the structure, over that of CLIP's."""
    padding: str
    steady: bool
    """See `VisionTower`."""


@dataclass(frozen=True)
class Networks:
    """Flat art and the paper's recipe do without DINOv2."""

    clip: Clip
    structure: StructureTower | None


class Guidance:
    """Scores views against their goals."""

    def __init__(
        self,
        networks: Networks,
        goals: Sequence[Goal],
        targets: Sequence[Floats],
        origin: Floats,
        start: Floats,
        loss: Loss,
    ) -> None:
        """`targets` and `origin` embed the prompts and the source. `start` is the unedited RGB picture."""
        self._clip, self._tower, self._goals, self._terms = networks.clip, networks.structure, goals, loss
        self._targets = torch.tensor(np.array(targets), device=self._clip.device)
        self._directions = functional.normalize(self._targets - self._targets.new_tensor(origin), dim=-1)
        picture = self._tensor(torch.from_numpy(start))
        self._starts = torch.cat([self._embed(picture, [whole_view(goals, goal, 1)]) for goal in range(len(goals))])
        self._held, self._turn = cache(partial(self._structure, picture)), 0

    def gradient(self, image: Tensor, views: Sequence[View]) -> Tensor:
        """The gradient at the RGB picture (H, W, 3). Memory is bounded by a chunk a core."""
        picture, on_cpu = self._tensor(image), self._clip.device.type == "cpu"
        holds = self._terms.structure > 0
        # The structure's view is the first lane's first, and costs about as much as one of CLIP's.
        work: list[View | None] = [*[None] * holds, *views]
        lanes, chunk = (min(budget(), len(work)), _CPU_CHUNK) if on_cpu else (1, _CUDA_CHUNK)
        strain = picture.new_zeros(())
        self._turn += 1

        def run(lane: int) -> Tensor:
            mine = [view for view in work[lane::lanes] if view is not None]
            leaves = torch.stack([picture, picture]).requires_grad_()
            if holds and not lane:
                turn = self._turn % (_STRUCTURE_VIEWS * len(self._goals))
                errors = (self._structure(leaves[1], turn) - self._held(turn)).square().mean(1)
                # Squared again, the few patches that have become something else take the effort, and the rest are free.
                torch.autograd.backward((errors / _STRAINED).square().sum())
                strain.copy_(errors.detach().quantile(0.95) / _STRAINED)
            for start in range(0, len(mine), chunk):
                torch.autograd.backward(_LOSS_SCALE * self._loss(leaves[0], mine[start : start + chunk]))
            assert leaves.grad is not None
            return leaves.grad

        pull, hold = torch.stack(parallel_map(run, range(lanes))).sum(0)
        hold = hold.mean(1, keepdim=True).expand_as(hold)  # A change of hue is no change of structure.
        pull = pull + self._terms.structure * strain.clamp(max=1) * pull.norm() / (hold.norm() + 1e-12) * hold
        return pull[0].permute(1, 2, 0)

    def _structure(self, picture: Tensor, turn: int) -> Tensor:
        assert self._tower is not None
        number, goal = divmod(turn, len(self._goals))
        origin, size = np.reshape(self._goals[goal].box, (2, 2))
        inset = np.random.default_rng(number).uniform(-0.02, 0.07, (2, 2))
        corners = origin + size * (inset[0] + SQUARE * (1 - inset.sum(0)))
        return self._tower(
            self._sampled(picture, [View(goal, corners[[1, 0, 3, 2]] if number % 2 else corners, 1, SIDE)])
        )

    def _loss(self, picture: Tensor, views: Sequence[View]) -> Tensor:
        goals = [view.goal for view in views]
        embeddings = self._embed(picture, views)
        change = embeddings - self._starts[goals]
        # The first whole view has not changed at all, and so has no direction yet.
        cosine = (change * self._directions[goals]).sum(-1) * (change.square().sum(-1) + 1e-3).rsqrt()
        likeness = (embeddings * self._targets[goals]).sum(-1)
        losses = self._terms.direction * (1 - cosine) - self._terms.likeness * likeness
        return losses @ losses.new_tensor([view.weight for view in views])

    def _embed(self, picture: Tensor, views: Sequence[View]) -> Tensor:
        return self._clip.images(self._sampled(picture, views), self._terms.steady)

    def _sampled(self, picture: Tensor, views: Sequence[View]) -> Tensor:
        side = views[0].side
        corners = [(2 * view.corners / (picture.shape[3], picture.shape[2]) - 1).astype(np.float32) for view in views]
        maps = picture.new_tensor(np.array([cv2.getPerspectiveTransform(SQUARE, quad) for quad in corners]))
        steps = (torch.arange(side, device=picture.device) + 0.5) / side
        across, down, origin = maps[..., None, None].unbind(2)
        projected = (steps * across + origin) + steps[:, None] * down
        grid = (projected[:, :2] / projected[:, 2:]).permute(0, 2, 3, 1).reshape(1, -1, side, 2)
        sampled = functional.grid_sample(picture, grid, padding_mode=self._terms.padding, align_corners=False)
        return sampled.view(3, -1, side, side).transpose(0, 1)

    def _tensor(self, image: Tensor) -> Tensor:
        return image.to(self._clip.device, torch.float32).permute(2, 0, 1).contiguous()[None]

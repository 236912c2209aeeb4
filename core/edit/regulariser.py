"""What CLIP does not care about and people do.

CLIP scores a muddy, blotchy picture as highly as a clean one, and DINOv2 hardly minds. Because they are so nearly
indifferent, small pulls are enough to choose among the pictures that they like equally.
"""

import cv2
import numpy as np
import torch
from torch import Tensor

from core.edit.blur import gaussian, tent
from core.edit.constraints import Constraints, stiffness
from core.edit.flat.palette import mood_of
from core.system.arrays import Floats

# Each pull is a share of CLIP's own gradient.
_EDGES, _TONE, _BOLDNESS, _VIVIDNESS, _CALM = 0.3, 0.05, 0.08, 0.6, 0.08
_GRAIN, _FINE, _NEAR, _STRIPE, _WIDE = gaussian(0.7), gaussian(1.5), tent(15), tent(19), tent(31)


class Regulariser:
    """Adds to CLIP's gradient some pulls that depend on the unedited RGB picture."""

    def __init__(self, picture: Floats, constraints: Constraints, affinities: Floats, device: torch.device) -> None:
        """`affinities` are the prompt's, by which the picture grows paler or darker, and duller or more vivid."""
        lightness, chroma = mood_of(affinities)
        start = torch.tensor(picture, dtype=torch.float32, device=device)
        self._recolours, self._luma = constraints.colour, _luma(start)
        features = ((self._luma - _WIDE(self._luma)).abs() / 0.1).clamp(0, 2).square()
        straight = start.new_tensor(cv2.dilate(stiffness(picture), np.ones((15, 15))))
        self._edges = _EDGES / constraints.strength * features * straight
        marks = _marks(self._luma).abs()
        self._contrast = (1 + min(constraints.strength, 1.3)) * _WIDE(marks) + 0.02
        smooth = (1 - _NEAR(marks) / 0.03).relu()
        self._start, self._calm = start, _CALM / constraints.strength * smooth[..., None]
        self._tone = (lightness - 0.55) * 2 * self._luma * (1 - self._luma)
        self._chroma = 2.4 * chroma * (start - self._luma[..., None]).abs().mean() + 1e-3

    def adjust(self, gradient: Tensor, image: Tensor) -> Tensor:
        """The gradient to descend, from CLIP's at `image`. No value leaves the device, so a GPU is never waited for."""
        gradient = _GRAIN(gradient)
        energy = _luma(gradient.square())
        scale, luma = energy.mean().sqrt(), _luma(image)
        # Long straight edges stay where they are.
        drift = _WIDE(luma - self._luma)
        held = self._edges * (luma - self._luma - drift)
        pull = scale * (held - _WIDE(held))
        if self._recolours:
            # Where CLIP is at work, marks deepen until they reach the contrast wanted there.
            marks = _marks(luma)
            wanting = (1 - _WIDE(marks.abs()) / self._contrast).clamp(-1, 1)
            boldness = _BOLDNESS * _WIDE(energy).relu().sqrt() * (marks / 0.06).tanh() * wanting
            pull += _TONE * scale * (drift - self._tone) - boldness
            # On smooth ground a change must earn its edges, or noise would pick out the trace's patches as blotches.
            change = image - self._start
            blotches = self._calm * ((change - _WIDE(change)) / 0.015).tanh()
            gradient += scale * (blotches - _WIDE(blotches))
            chroma = image - luma[..., None]
            gradient -= _VIVIDNESS * scale * (1 - chroma.abs().mean() / self._chroma).relu() * chroma
        return gradient + pull[..., None]


def _luma(image: Tensor) -> Tensor:
    red, green, blue = image.unbind(-1)
    return (red + green + blue) / 3


def _marks(luma: Tensor) -> Tensor:
    """What is about the size of a stripe or a wrinkle."""
    return _FINE(luma) - _STRIPE(luma)

"""What CLIP does not care about and people do.

CLIP scores a muddy, blotchy picture as highly as a clean one, and DINOv2 hardly minds. Because they are so nearly
indifferent, small pulls are enough to choose among the pictures that they like equally.
"""

import cv2
import numpy as np

from core.edit.constraints import Constraints, stiffness
from core.edit.flat.palette import mood_of
from core.system.arrays import Floats

# Each pull is a share of CLIP's own gradient.
_EDGES, _TONE, _BOLDNESS, _VIVIDNESS, _CALM = 0.3, 0.05, 0.08, 0.6, 0.08


class Regulariser:
    """Adds to CLIP's gradient some pulls that depend on the unedited RGB picture."""

    def __init__(self, start: Floats, constraints: Constraints, affinities: Floats) -> None:
        """`affinities` are the prompt's, by which the picture grows paler or darker, and duller or more vivid."""
        lightness, chroma = mood_of(affinities)
        self._recolours, self._luma = constraints.colour, _luma(start)
        features = (np.abs(self._luma - _wide(self._luma)) / 0.1).clip(0, 2) ** 2
        self._edges = _EDGES / constraints.strength * features * cv2.dilate(stiffness(start), np.ones((15, 15)))
        marks = np.abs(_marks(self._luma))
        self._contrast = (1 + min(constraints.strength, 1.3)) * _wide(marks) + 0.02
        smooth = (1 - _wide(marks, 15) / 0.03).clip(0)
        self._start, self._calm = start, _CALM / constraints.strength * smooth[..., None]
        self._tone = (lightness - 0.55) * 2 * self._luma * (1 - self._luma)
        self._chroma = 2.4 * chroma * float(np.abs(start - self._luma[..., None]).mean()) + 1e-3

    def adjust(self, gradient: Floats, image: Floats) -> Floats:
        """The gradient to descend, from CLIP's at `image`."""
        gradient = cv2.GaussianBlur(gradient, (0, 0), 0.7)
        energy = _luma(gradient * gradient)
        scale, luma = float(np.sqrt(energy.mean())), _luma(image)
        # Long straight edges stay where they are.
        drift = _wide(luma - self._luma)
        held = self._edges * (luma - self._luma - drift)
        pull = scale * (held - _wide(held))
        if self._recolours:
            # Where CLIP is at work, marks deepen until they reach the contrast wanted there.
            marks = _marks(luma)
            wanting = (1 - _wide(np.abs(marks)) / self._contrast).clip(-1, 1)
            pull += (
                _TONE * scale * (drift - self._tone)
                - _BOLDNESS * np.sqrt(_wide(energy).clip(0)) * np.tanh(marks / 0.06) * wanting
            )
            # On smooth ground a change must earn its edges, or noise would pick out the trace's patches as blotches.
            change = image - self._start
            blotches = self._calm * np.tanh((change - _wide(change)) / 0.015)
            gradient += scale * (blotches - _wide(blotches))
            chroma = image - luma[..., None]
            gradient -= _VIVIDNESS * scale * max(0.0, 1 - float(np.abs(chroma).mean()) / self._chroma) * chroma
        return np.asarray(gradient + pull[..., None])


def _luma(image: Floats) -> Floats:
    return np.asarray(cv2.transform(image, np.full((1, 3), 1 / 3)), np.float32)


def _marks(luma: Floats) -> Floats:
    """What is about the size of a stripe or a wrinkle."""
    return np.asarray(cv2.GaussianBlur(luma, (0, 0), 1.5) - _wide(luma, 19), np.float32)


def _wide(field: Floats, side: int = 31) -> Floats:
    return np.asarray(cv2.blur(cv2.blur(field, (side, side)), (side, side)), np.float32)

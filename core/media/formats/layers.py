"""A layer, as paint programs have them."""

from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from core.system.arrays import Pixels


@dataclass(frozen=True)
class Layer:
    """RGB, or straight RGBA."""

    name: str
    pixels: Pixels
    blend: Literal["normal", "multiply", "screen"] = "normal"

    @classmethod
    def of_ink(cls, name: str, cover: Pixels) -> "Layer":
        """Black, and as opaque as `cover`."""
        return cls(name, cv2.merge([np.zeros_like(cover)] * 3 + [cover]))

"""Pictures that show how a page is toned."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from core.media.pixels import fitted, from_lab, resized, to_bytes
from core.system.arrays import Floats, Pixels

_CLOSE_UP, _MAP_SIDE = 320, 640


@dataclass(frozen=True)
class Diagnostics:
    """A result, and the planes of its map. Each plane covers the page, at any size."""

    page: Callable[[], Pixels]
    lines: Pixels
    density: Pixels
    code: Callable[[], Floats]

    def close_up(self) -> Pixels:
        """The square that holds the most tone and lines together."""
        page = self.page()
        size = fitted(page.shape[1], page.shape[0], 96)
        density, lines = (resized(plane, size) / np.float32(255) for plane in (self.density, self.lines))
        reach = (max(1, _CLOSE_UP * size[0] // page.shape[1]),) * 2
        interest = cv2.blur(density * (1 - density), reach) * (0.02 + cv2.blur(lines * (1 - lines), reach))
        centre = (np.array(np.unravel_index(interest.argmax(), interest.shape)) + 0.5) * page.shape[1] / size[0]
        top, left = np.minimum(centre - _CLOSE_UP / 2, np.array(page.shape[:2]) - _CLOSE_UP).clip(0).astype(int)
        cut = page[top : top + _CLOSE_UP, left : left + _CLOSE_UP]
        return cut if cut.ndim == 3 else cv2.cvtColor(cut, cv2.COLOR_GRAY2RGB)

    def tone_map(self) -> Pixels:
        """Density as darkness, the kind of tone as hue, and the lines on top."""
        size = fitted(self.lines.shape[1], self.lines.shape[0], _MAP_SIDE)
        density, lines = (resized(plane, size)[..., None] / np.float32(255) for plane in (self.density, self.lines))
        chroma = 30 * (resized(self.code(), size) + 0.5) * np.minimum(8 * density, 1)
        return to_bytes(from_lab(np.dstack([100 - 75 * density, chroma])) * (1 - lines))

"""Pictures that show how a page is toned."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from core.media.pixels import from_lab, resized, to_bytes
from core.media.strips import with_page_side
from core.system.arrays import Floats, Pixels

_MAP_SIDE = 1024


@dataclass(frozen=True)
class Diagnostics:
    """The planes of a result's map. Each plane covers the page, at any size."""

    lines: Pixels
    density: Pixels
    code: Callable[[], Floats]

    def pictures(self) -> dict[str, Callable[[], Pixels]]:
        """As a result offers them."""
        return {"Tone map": self.tone_map}

    def tone_map(self) -> Pixels:
        """Density as darkness, the kind of tone as hue, and the lines on top."""
        size = with_page_side((self.lines.shape[1], self.lines.shape[0]), _MAP_SIDE)
        density, lines = (resized(plane, size)[..., None] / np.float32(255) for plane in (self.density, self.lines))
        chroma = 30 * (resized(self.code(), size) + 0.5) * np.minimum(8 * density, 1)
        return to_bytes(from_lab(np.dstack([100 - 75 * density, chroma])) * (1 - lines))

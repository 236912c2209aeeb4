"""A page at the size at which it is coloured, cut into areas of one tone."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from scipy.sparse import coo_array

from core.flats import flats, means
from core.manga.page import BLANK, Page
from core.manga.screens import CODES
from core.media.pixels import resized, with_area
from core.system.arrays import Floats, Ints, Pixels

_PIXELS = 750_000
_GAP_SHARE = 1 / 90


@dataclass(frozen=True)
class Areas:
    """Planes of one size, from 0 to 1, and what each area holds."""

    lines: Floats
    density: Floats
    code: Floats
    enclosures: Ints
    """What lines alone enclose."""
    labels: Ints
    """What lines, and changes of tone, enclose."""
    votes: Floats
    """Of each area: the probability of each weave."""

    @property
    def size(self) -> tuple[int, int]:
        """Width and height."""
        return self.lines.shape[1], self.lines.shape[0]

    def mean(self, values: Floats) -> Floats:
        """(H, W, C) or (H, W) at any size, averaged over each area, off its lines: (areas, C)."""
        return means(self.labels, resized(values, self.size), (1 - self.lines) ** 2)

    def pooled(self, values: Floats, shape: tuple[int, ...]) -> Floats:
        """`mean` for many channels on a coarse grid of that shape, given as (cells, C), without enlarging them."""
        return _pooled(self.labels, (1 - self.lines) ** 2, values, shape)

    @cached_property
    def is_bare(self) -> bool:
        """Whether the page is lines alone."""
        return bool(((self.density > 2 * BLANK) & (self.lines < 0.2)).mean() < 0.06)


def areas_of(page: Page) -> Areas:
    """Cut the page up."""
    size = with_area(*page.size, min(_PIXELS, page.grey.size))
    lines, density = (resized(plane, size) / np.float32(255) for plane in (page.lines, page.density))
    legible = page.legible()
    weighted = page.votes * (legible / 255)[..., None]
    code = resized(
        cv2.GaussianBlur(weighted @ CODES, (0, 0), 1) / (cv2.GaussianBlur(legible, (0, 0), 1) + 0.05)[..., None], size
    )
    # Shrinking spreads a thin line over more pixels, so a fainter one counts.
    walls, gap = lines > 0.35 * max(size[0] / page.size[0], 0.4), _GAP_SHARE * max(size)
    tone = np.dstack([np.sqrt(density + 0.02) * 255, (code + 2) * 24]).clip(0, 255).astype(np.uint8)
    changes = cv2.Canny(cv2.GaussianBlur(tone, (0, 0), 1.2), 18, 40, L2gradient=True) > 0
    labels = flats(walls | changes, 1.5 * gap, 1.9)
    votes = _pooled(labels, resized(legible, size), page.votes.reshape(legible.size, -1), legible.shape)
    return Areas(lines, density, code, flats(walls, gap), labels, votes / 255)


def _pooled(labels: Ints, weight: Floats, values: Floats | Pixels, shape: tuple[int, ...]) -> Floats:
    rows, columns = (np.arange(fine) * coarse // fine for fine, coarse in zip(labels.shape, shape, strict=True))
    cells = (rows[:, None] * shape[1] + columns).ravel()
    overlap = coo_array((weight.ravel() + 1e-4, (labels.ravel(), cells)), (labels.max() + 1, len(values)))
    return overlap @ values / overlap.sum(1)[:, None]

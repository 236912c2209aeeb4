"""What the colouriser sees in a page: DINOv2 reads it in tiles, and our head reads those tokens with the page."""

import itertools
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.special import softmax

from core.manga.parts import CELL, TILE
from core.media.pixels import resized, with_area
from core.models import dino
from core.models.runtime import predictor
from core.system.arrays import Floats
from core.system.threads import parallel_map

_TOKENS, _FEWEST_TOKENS = 54 * 78, 36 * 36
_OVERLAP = 2


@dataclass(frozen=True)
class Perception:
    """Each is (H, W, channels) over the whole page, at its own size."""

    parts: Floats
    """The probability of each `Part`."""
    swatches: Floats
    """The probability of each swatch."""
    embedding: Floats
    """Unit vectors, which lie together where the paint is the same."""


def perceive(grey: Floats, weights: Path) -> Perception:
    """From a page whose tone is even grey, from 0 to 1. `weights` are DINOv2's."""
    height, width = grey.shape
    columns, rows = with_area(
        width, height, float(np.clip(grey.size / (0.7 * CELL) ** 2, _FEWEST_TOKENS, _TOKENS)), 160
    )
    # A side that is only a little longer than its tiles is squeezed into them.
    columns, rows = (
        min(side, _OVERLAP + (TILE - _OVERLAP) * max(1, round(side / TILE + 0.25))) for side in (columns, rows)
    )
    small = resized(grey, (dino.PATCH * columns, dino.PATCH * rows))
    tiles = list(itertools.product(_spans(rows), _spans(columns)))

    def read(tile: tuple[slice, ...]) -> Floats:
        return dino.tokens(weights, small[*(slice(dino.PATCH * span.start, dino.PATCH * span.stop) for span in tile)])

    tokens, total = (
        np.zeros((rows, columns, len(dino.LAYERS) * dino.WIDTH), np.float32),
        np.zeros((rows, columns, 1), np.float32),
    )
    for tile, found in zip(tiles, parallel_map(read, tiles), strict=True):
        # A token at a tile's edge has seen least around it.
        share = np.outer(*(np.minimum(np.arange(side), np.arange(side)[::-1]) + 0.5 for side in found.shape[:2]))
        tokens[tile] += found * share[..., None].astype(np.float32)
        total[tile] += share[..., None]
    inputs = {
        "grey": resized(grey, (CELL * columns, CELL * rows))[None, None],
        "tokens": np.ascontiguousarray((tokens / total).transpose(2, 0, 1)[None]),
    }
    parts, swatches, embedding = (each[0].transpose(1, 2, 0) for each in predictor("colouriser").run(None, inputs))
    return Perception(softmax(parts, -1), softmax(swatches, -1), embedding)


def _spans(length: int) -> list[slice]:
    count = max(1, -(-(length - _OVERLAP) // (TILE - _OVERLAP)))
    side = -(-(length + _OVERLAP * (count - 1)) // count)
    return [slice(start, start + side) for start in np.linspace(0, length - side, count).round().astype(int).tolist()]

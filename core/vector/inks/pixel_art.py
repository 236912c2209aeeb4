"""Recognises pixel art, whose squares are meant."""

import numpy as np

from core.system.arrays import Floats, Ints, Pixels

_LARGEST_SPRITE, _MOST_COLOURS, _MOST_ENLARGED_COLOURS = 96, 64, 250
_FEWEST_SQUARES = 6


def squares_of(pixels: Pixels) -> tuple[Pixels, Floats] | None:
    """Each pixel's ink, and the inks, of a small sprite in a few hard colours or of one enlarged by a whole number."""
    packed = np.ascontiguousarray(pixels).view(np.uint32)[..., 0]
    # Anti-aliased art changes from nearly every row to the next, which a few columns show at once.
    changes = [
        np.flatnonzero((np.diff(lines[:, :: 1 + lines.shape[1] // 256], axis=0) != 0).any(1))
        for lines in (packed, packed.T)
    ]
    step = int(np.gcd.reduce(np.concatenate([np.diff(each) for each in changes]), initial=0))
    is_enlarged = step > 1 and min(map(len, changes)) >= _FEWEST_SQUARES
    if not is_enlarged and max(packed.shape) > _LARGEST_SPRITE:
        return None
    colours, labels, counts = np.unique(packed, return_inverse=True, return_counts=True)
    inks = colours.view(np.uint8).reshape(-1, 4)
    is_sprite = len(inks) <= _MOST_COLOURS and np.isin(inks[:, 3], (0, 255)).all() and not _are_blends(inks, counts)
    if is_sprite or (is_enlarged and len(inks) <= _MOST_ENLARGED_COLOURS):
        return labels.reshape(packed.shape).astype(np.uint8), inks.astype(float)
    return None


def _are_blends(inks: Pixels, counts: Ints) -> bool:
    """Whether most colours lie between the two commonest, as an anti-aliased icon's do."""
    first, second = inks[np.argsort(-counts)[[0, min(1, len(inks) - 1)]]].astype(float)
    way = (second - first) / (np.linalg.norm(second - first) + 1e-9)
    return len(inks) > 8 and bool(
        (np.linalg.norm((inks - first) - np.outer((inks - first) @ way, way), axis=1) < 3).mean() > 0.6
    )

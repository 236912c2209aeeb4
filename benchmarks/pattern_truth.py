"""Compares a solved ornament with the truth that it was drawn from."""

import itertools
import math
from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np

from core.pattern.fitting.layout import Pose
from core.pattern.matching.template import about_centre, centre_of
from core.pattern.motif import Motif
from core.system.arrays import Floats
from training.pattern.sampler import Ornament

_ROOM = 300
_SAME = 0.12
"""A turn is a symmetry if it changes no spot of the lightly blurred motif by this much. A misplaced highlight does."""


@cache
def _is_symmetry(motif: Motif, degrees: float, mirror: bool) -> bool:
    texture = cv2.GaussianBlur(motif.texture(181), (0, 0), 2)
    to_unit = motif.from_texels(texture)
    turn = np.linalg.inv(to_unit) @ about_centre(motif, math.radians(degrees), mirror) @ to_unit
    return bool(np.abs(cv2.warpAffine(texture, turn[:2], texture.shape[1::-1]) - texture).max() < _SAME)


def is_right(found: Pose, true: Pose) -> bool:
    """The same motif, within 2 px, 2 degrees and 3% in each scale, up to the motif's own symmetry."""
    centre = np.append(centre_of(true.motif), 1)
    if found.motif.id != true.motif.id or np.linalg.norm((found.matrix - true.matrix) @ centre) > 2:
        return False
    left, scales, right = np.linalg.svd(np.linalg.solve(true.matrix[:2, :2], found.matrix[:2, :2]))
    turn = left @ right
    degrees, mirror = math.degrees(math.atan2(turn[1, 0], turn[0, 0])), bool(np.linalg.det(turn) < 0)
    near = [half / 2 for half in range(math.ceil(2 * degrees - 4), math.floor(2 * degrees + 4) + 1)]
    return bool(np.abs(scales - 1).max() <= 0.03) and any(
        (angle == 0 and not mirror) or _is_symmetry(true.motif, angle, mirror) for angle in near
    )


def score(ornament: Ornament, found: Sequence[Pose]) -> Floats:
    """Counts: true copies, those found, spurious ones, visibly overlapping pairs, and those in the right order."""
    truth = [Pose(motif, matrix) for motif, matrix in zip(ornament.motifs, ornament.matrices, strict=True)]
    depths = {}
    for number, true in enumerate(truth):
        near = (
            d for d, pose in enumerate(found) if np.abs(pose.matrix[:2, 2] - true.matrix[:2, 2]).max() < true.size / 2
        )
        if (depth := next((depth for depth in near if is_right(found[depth], true)), None)) is not None:
            depths[number] = depth
    # A pixel shows the order of its top two copies alone, and only if they differ in colour there.
    side = ornament.side + 2 * _ROOM
    owners, colours = np.full((2, side, side), -1, np.int16), np.zeros((2, side, side, 3), np.float16)
    for number, true in enumerate(truth):
        left, upper, right, lower = (edge + _ROOM for edge in true.box)
        covers = true.pixels[..., 3] > 0.98
        for stack, new in ((owners, number), (colours, true.pixels[covers, :3])):
            top, second = stack[:, upper:lower, left:right]
            second[covers] = top[covers]
            top[covers] = new
    (top, second), (over, under) = (stack[:, _ROOM:-_ROOM, _ROOM:-_ROOM] for stack in (owners, colours))
    shows = (second >= 0) & (np.abs(over - under).max(-1) > 0.08)
    codes, areas = np.unique(top[shows].astype(int) * len(truth) + second[shows], return_counts=True)
    pairs = [pair for code in codes[areas >= 10] if set(pair := divmod(int(code), len(truth))) <= set(depths)]
    ordered = sum(itertools.starmap(lambda above, below: depths[above] > depths[below], pairs))
    return np.array([len(truth), len(depths), len(found) - len(depths), len(pairs), ordered], float)

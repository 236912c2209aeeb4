"""Works out a motif from its copies: it is wherever they agree with each other and not with the background."""

from collections.abc import Sequence

import cv2
import numpy as np
from PIL import Image

from core.media.picture import Picture
from core.media.pixels import straight
from core.pattern.fitting.composite import pixel_costs
from core.pattern.fitting.layout import Layout, Pose
from core.pattern.motif import Motif, affine
from core.system.arrays import Bools, Floats
from core.system.threads import kernel

_MOST_COPIES = 14
_LARGEST = 360
_AGREE = 0.13
_LEAST_AREA = 60


def cut_out(image: Floats, to_picture: Floats) -> Pose | None:
    """A motif from premultiplied RGBA, cropped, and placed by the (3, 3) matrix from those pixels to the picture's."""
    left, top, width, height = cv2.boundingRect((image[..., 3] > 0.02).view(np.uint8))
    if image[..., 3].sum() < _LEAST_AREA or max(width, height) < 12:
        return None
    pixels = np.pad(straight(image[top : top + height, left : left + width]), ((1, 1), (1, 1), (0, 0)))
    motif = Motif("found", Picture("found", Image.fromarray(pixels)), (0, 0, width + 2, height + 2), found=True)
    return Pose(motif, to_picture @ affine(np.eye(2), (left - 1, top - 1)) @ np.linalg.inv(motif.from_own))


def matted(colours: Floats, inside: Bools, background: Floats) -> Floats:
    """Premultiplied RGBA, with the background taken out of the anti-aliased rim."""
    contrast = np.linalg.norm(colours - background, axis=-1).astype(np.float32) * inside
    core = cv2.erode(inside.view(np.uint8), np.ones((3, 3), np.uint8)) > 0
    alpha = np.where(core, 1, contrast / (cv2.dilate(contrast, np.ones((3, 3), np.uint8)) + 1e-6))[..., None]
    return np.dstack([((colours - background) * inside[..., None] + alpha * background).clip(0, alpha), alpha]).astype(
        np.float32
    )


def agreed(layout: Layout, copies: Sequence[Pose], growth: float, hidden: Sequence[Floats] = ()) -> list[Pose]:
    """The same copies, of the motif that they agree on, which may reach `growth` of its size further than before.

    `hidden` holds for each copy a map of the picture, 1 where something is known to cover it.
    """
    old, used = copies[0].motif, copies[:_MOST_COPIES]
    # The mean shape of the copies is the best guess at the motif unstretched.
    stretch = np.mean([(m := pose.matrix[:2, :2]).T @ m / pose.size**2 for pose in used], axis=0)
    values, axes = np.linalg.eigh(stretch)
    size = min(float(np.quantile([pose.size for pose in used], 0.8)), _LARGEST / (1 + 2 * growth))
    side = round(size * (1 + 2 * growth) * values.max() ** 0.5) + 8
    from_grid = np.linalg.inv(affine(size * (axes * np.sqrt(values)) @ axes.T, (side / 2, side / 2)))

    def gathered(image: Floats, pose: Pose, outside: float) -> Floats:
        to_picture = affine(np.eye(2), (-0.5, -0.5)) @ pose.matrix @ from_grid @ affine(np.eye(2), (0.5, 0.5))
        flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
        return np.asarray(cv2.warpAffine(image, to_picture[:2], (side, side), flags=flags, borderValue=(outside,) * 4))

    covers = hidden or [np.zeros_like(layout.weight)] * len(used)
    stack = np.stack([gathered(layout.target, pose, 0) for pose in used], 2)
    seen = np.stack([gathered(cover, pose, 1) < 0.1 for cover, pose in zip(covers, used, strict=False)], 2)
    colours, votes = _vote(stack, seen)
    ground = np.broadcast_to(layout.background.astype(np.float32), colours.shape).copy()
    witnesses = seen.sum(2)
    # Other things can hide a motif, but the background never can.
    bare = seen & (np.abs(stack - layout.background).max(-1) < 0.05)
    possible = bare.sum(2) <= 0.2 * votes
    inside = (votes >= np.maximum(2, 0.45 * witnesses)) & possible & (pixel_costs(colours, ground) > 0.3)
    was = layout.layer_of([Pose(old, np.linalg.inv(from_grid))], (0, 0, side, side))[..., 3] > 0.5
    inside = _tidied(inside, was, possible & (witnesses > 1), (votes >= 0.7 * witnesses) & (votes > 2))
    if (new := cut_out(matted(colours, inside, layout.background), from_grid)) is None:
        return []
    return [Pose(new.motif, pose.matrix @ new.matrix) for pose in copies]


def _tidied(inside: Bools, was: Bools, may_fill: Bools, certain: Bools) -> Bools:
    """Close the cracks that misalignment leaves along edges. Keep the main piece, and any certain ones."""
    cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    closed = inside | (
        cv2.morphologyEx(inside.view(np.uint8), cv2.MORPH_CLOSE, cross, iterations=2).view(bool) & may_fill
    )
    count, pieces = cv2.connectedComponents(
        cv2.dilate(cv2.morphologyEx(closed.view(np.uint8), cv2.MORPH_OPEN, cross), cross)
    )
    areas, sure, old = (np.bincount(pieces[closed & where], minlength=count) for where in (True, certain, was))
    belongs = (sure > 0.7 * areas) & (areas > 20)
    belongs[1 + old[1:].argmax() if count > 1 else 0] = True
    belongs[0] = False
    # Thin parts, such as stems, count when they hang on to a piece that does.
    _, joined = cv2.connectedComponents((closed & (belongs[pieces] | certain)).view(np.uint8))
    return np.asarray(np.isin(joined, joined[belongs[pieces] & closed]))


@kernel
def _vote(stack: Floats, seen: Bools) -> tuple[Floats, Floats]:
    """At each pixel of (H, W, copies, 3), the mean of the largest group of copies that agree, and its size."""
    height, width, copies = seen.shape
    colours, votes = np.zeros((height, width, 3), np.float32), np.zeros((height, width), np.float32)
    for y in range(height):
        for x in range(width):
            for leader in range(copies):
                if not seen[y, x, leader] or 3 * votes[y, x] > 2 * copies:
                    continue
                count, red, green, blue = 0, 0.0, 0.0, 0.0
                for other in range(copies):
                    r, g, b = stack[y, x, other, 0], stack[y, x, other, 1], stack[y, x, other, 2]
                    gap = (
                        (r - stack[y, x, leader, 0]) ** 2
                        + (g - stack[y, x, leader, 1]) ** 2
                        + (b - stack[y, x, leader, 2]) ** 2
                    )
                    if seen[y, x, other] and gap < _AGREE**2:
                        count, red, green, blue = count + 1, red + r, green + g, blue + b
                if count > votes[y, x]:
                    votes[y, x] = count
                    colours[y, x, 0], colours[y, x, 1], colours[y, x, 2] = red / count, green / count, blue / count
    return colours, votes

"""Copies of motifs over a background, bottom first, against the picture that they should explain."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np

from core.pattern.fitting.composite import Context, descend, lay, pixel_costs, sprite
from core.pattern.matching.edges import find_edges
from core.pattern.matching.search import size_of
from core.pattern.motif import Motif, remembered
from core.system.arrays import Bools, Floats

Box = tuple[int, int, int, int]
"""Left, top, right and bottom."""
_RINGING = 0.16
"""The ripples that JPEG leaves beside an edge are up to this share of its strength."""


@dataclass(frozen=True)
class Fit:
    """How a pose does in its context."""

    gain: float
    """The loss that it removes, in wholly wrong pixels."""
    error: float
    """Its mean error where it shows, from 0 to 1: the paper's mask error."""
    area: float


@dataclass(frozen=True, eq=False)
class Pose:
    """A motif, and the (3, 3) matrix from its unit coordinates to the picture."""

    motif: Motif
    matrix: Floats

    @cached_property
    def size(self) -> float:
        """In pixels."""
        return size_of(self.matrix)

    @property
    def centre(self) -> Floats:
        """Where the middle of its motif's box lies."""
        return self.matrix[:2, 2]

    @cached_property
    def box(self) -> Box:
        """All that it covers, on the picture or off it."""
        corners = _hull(self.motif) @ self.matrix[:2].T
        (left, top), (right, bottom) = (
            (corners.min(0) - 2).astype(int).tolist(),
            (corners.max(0) + 3).astype(int).tolist(),
        )
        return left, top, right, bottom

    @cached_property
    def pixels(self) -> Floats:
        """Premultiplied RGBA in `box`."""
        left, top, right, bottom = self.box
        return sprite(*self._sampling(2), left, top, right - left, bottom - top)

    def fit(self, context: Context, stride: int = 1) -> Fit:
        """Measure it."""
        return Fit(*descend(*self._sampling(2), context, stride, 0.0))

    def improved(self, context: Context, details: Iterable[float], step: float = 1.3) -> "Pose":
        """After one step at each of `details`, in texels a pixel. A coarse texture pulls from further away."""
        pose = self
        for detail in details:
            texture, to_texels = pose._sampling(detail)
            descend(texture, to_texels, context, max(1, round(self.size / (110 if detail > 1 else 45))), step)
            moved = Pose(self.motif, np.linalg.inv(self.motif.from_texels(texture) @ to_texels))
            # A pose with little to hold on to can collapse or run away.
            pose = moved if np.abs(moved.matrix - self.matrix).max() < 0.3 * self.size else pose
        return pose

    def _sampling(self, detail: float) -> tuple[Floats, Floats]:
        # At two texels a pixel, bilinear sampling blurs about as much as anti-aliasing does.
        texture = self.motif.texture(self.size, detail)
        return texture, np.linalg.inv(self.matrix @ self.motif.from_texels(texture))


@remembered
def _hull(motif: Motif) -> Floats:
    texture = motif.texture(64)
    covered = cv2.findNonZero(cv2.dilate((texture[..., 3] > 0.01).view(np.uint8), None))
    corners = cv2.convexHull(covered).reshape(-1, 2)
    return np.asarray(np.column_stack([corners, np.ones(len(corners))]) @ motif.from_texels(texture).T)


@dataclass(eq=False)
class Instance:
    """One copy. Its motif and mirror are soft: it keeps rival poses, each with a logit, and shows the likeliest."""

    pose: Pose
    logits: dict[Pose, float] = field(default_factory=dict)
    fit: Fit = Fit(0, 1, 0)
    reseeds: int = 0


def overlap(first: Box, second: Box) -> Box | None:
    """The box that two share."""
    box = max(first[0], second[0]), max(first[1], second[1]), min(first[2], second[2]), min(first[3], second[3])
    return box if box[0] < box[2] and box[1] < box[3] else None


def window(box: Box, within: Box = (0, 0, 0, 0)) -> tuple[slice, slice]:
    """The index of `box` in an array that starts at the corner of `within`."""
    return slice(box[1] - within[1], box[3] - within[1]), slice(box[0] - within[0], box[2] - within[0])


class Layout:
    """The state of a solve."""

    def __init__(self, picture: Floats) -> None:
        """`picture` is RGB."""
        self.picture = picture
        self.frame: Box = 0, 0, picture.shape[1], picture.shape[0]
        self.instances: list[Instance] = []
        self.background = likely_ground(picture, np.ones(picture.shape[:2], bool))
        self.aim_at(picture)

    def aim_at(self, target: Floats) -> None:
        """Match `target` from now on: the picture with its lighting divided out."""
        self.target = np.ascontiguousarray(target, np.float32)
        self.edges = find_edges(self.target, _RINGING)
        # As in the paper, the loss grows with the distance from contours, where anti-aliasing and blur have no say.
        distance = cv2.distanceTransform((self.edges.numbers < 0).view(np.uint8), cv2.DIST_L2, 3)
        self.weight: Floats = np.minimum(0.5 + 0.25 * distance, 1)

    def layer(self, instances: Iterable[Instance], box: Box) -> Floats:
        """Some instances in a box, as premultiplied RGBA."""
        return self.layer_of((instance.pose for instance in instances), box)

    @staticmethod
    def layer_of(poses: Iterable[Pose], box: Box) -> Floats:
        """Some poses in a box, as premultiplied RGBA."""
        image = np.zeros((box[3] - box[1], box[2] - box[0], 4), np.float32)
        for pose in poses:
            own = pose.box
            if own[0] < box[2] and box[0] < own[2] and own[1] < box[3] and box[1] < own[3]:
                lay(image, pose.pixels, own[0] - box[0], own[1] - box[1])
        return image

    def flattened(self, layer: Floats) -> Floats:
        """A layer over the background, as RGB."""
        return np.asarray(cv2.transform(layer, np.column_stack([np.eye(3), -self.background, self.background])))

    def image(self) -> Floats:
        """The whole composite."""
        return self.flattened(self.layer(self.instances, self.frame))

    def box_around(self, pose: Pose, margin: float) -> Box | None:
        """The pose's box on the picture, with room for it to move by that share of its size."""
        room, (left, top, right, bottom) = round(2 + margin * pose.size), pose.box
        return overlap((left - room, top - room, right + room, bottom + room), self.frame)

    def context(self, depth: int, box: Box) -> Context:
        """What the instance at that depth is drawn between."""
        below, above = (
            self.flattened(self.layer(self.instances[:depth], box)),
            self.layer(self.instances[depth + 1 :], box),
        )
        clear = 1 - above[..., 3]
        gap = above[..., :3] + clear[..., None] * below - self.target[window(box)]
        return Context(box[0], box[1], gap, below, clear, self.weight[window(box)].copy())

    def figure(self) -> Bools:
        """Where the target is not the background."""
        return np.asarray(pixel_costs(self.flattened(self.layer([], self.frame)), self.target) > 0.35)

    def explained(self) -> Bools:
        """Where the instances show and are right."""
        layer = self.layer(self.instances, self.frame)
        return rightly_covered(layer[..., 3], self.flattened(layer), self.target)


def rightly_covered(alpha: Floats, image: Floats, target: Floats) -> Bools:
    """Where something covers the picture and, over a few pixels, matches it."""
    return np.asarray((alpha > 0.5) & (cv2.blur(pixel_costs(image, np.ascontiguousarray(target)), (5, 5)) < 0.5))


def likely_ground(picture: Floats, uncovered: Bools) -> Floats:
    """The commonest uncovered colour. The border counts as much as the rest, where motifs can outweigh the ground."""
    everywhere = picture[uncovered]
    everywhere = everywhere[:: 1 + len(everywhere) // 20_000]
    on_border = uncovered.copy()
    on_border[3:-3, 3:-3] = False
    border = picture[on_border]
    return commonest(
        np.concatenate([everywhere, np.resize(border, everywhere.shape)[: len(everywhere) * bool(len(border))]])
    )


def commonest(colours: Floats) -> Floats:
    """The colour that most of (N, 3) are near."""
    colours = colours[:: 1 + len(colours) // 60_000]
    bins = (colours.clip(0, 0.999) * 14).astype(int) @ [196, 14, 1]
    seed = np.median(colours[bins == np.bincount(bins).argmax()], axis=0)
    return np.asarray(np.median(colours[np.abs(colours - seed).max(1) < 0.1], axis=0))

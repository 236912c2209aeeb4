"""What an edit may change, and by how much, at each place of the working picture."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from core.edit.spec import EditOptions
from core.edit.views import Goal
from core.media.pixels import border_of
from core.system.arrays import Bools, Floats
from core.vector.raster import Raster
from core.vector.scene import Scene

_DARK_BACKDROP, _NEARLY_WHITE = 0.15, 0.85


@dataclass(frozen=True)
class Constraints:
    """The limits that the user set."""

    shape: bool
    colour: bool
    strength: float
    where: Floats
    """(H, W), from 0 where nothing may change to 1."""
    figure: Bools
    """(H, W): what may change, less the plain ground around a drawing."""
    paper: Floats | None
    """The colour of a white or clear ground, which stays."""
    pages: int
    """How many pages long the picture is."""

    @property
    def span(self) -> float:
        """The side of a square as large as one page, by which all lengths are measured."""
        return math.sqrt(self.where.size / self.pages)


def constraints_of(image: Floats, where: Floats, options: EditOptions, pages: int) -> Constraints:
    """`image` is the unedited picture, premultiplied."""
    border = border_of(image)
    ground = np.median(border, axis=0)
    is_plain = (np.abs(border - ground).max(-1) < 0.04).mean() > 0.7
    figure = where > 0
    drawn = figure & (np.abs(image - ground).max(-1) > 0.04)
    seen = ground[:3] + backdrop_of(image) * (1 - ground[3])
    paper = seen if is_plain and (ground[3] < 0.5 or seen.min() > 0.93) else None
    shape, colour = options.only != "color", options.only != "shape"
    return Constraints(
        shape, colour, options.strength, where, drawn if is_plain and drawn.any() else figure, paper, pages
    )


def backdrop_of(image: Floats) -> float:
    """Behind a transparent picture CLIP sees white, unless the picture would vanish on it."""
    return _DARK_BACKDROP if image[..., :3].sum() > _NEARLY_WHITE * 3 * image[..., 3].sum() else 1.0


def as_seen(image: Floats, backdrop: float) -> Floats:
    """From premultiplied RGBA to RGB."""
    return np.asarray(image[..., :3] + backdrop * (1 - image[..., 3:]))


def box_map(goal: Goal, size: tuple[int, int]) -> Floats:
    """(H, W): 1 inside the goal's box, fading at its sides."""
    x, y, width, height = (round(value) for value in goal.box)
    inside = np.zeros(size[::-1], np.float32)
    inside[y : y + max(1, height), x : x + max(1, width)] = 1
    return cv2.GaussianBlur(inside, (0, 0), 0.5 + 0.03 * min(width, height))


def visible_means(scene: Scene, fields: Sequence[Floats]) -> tuple[Floats, Floats]:
    """How many pixels each colour stop shows on, and the mean there of each (H, W) field: (S,) and (S, fields)."""
    raster = Raster(scene)

    def total(field: Floats) -> Floats:
        weights = np.zeros_like(raster.image)
        weights[..., 0] = field
        return raster.backward(weights).colours[:, 0]

    area = total(np.ones(1))
    return area, np.stack([total(field) for field in fields], axis=1) / np.maximum(area, 1e-6)[:, None]


def stiffness(image: Floats) -> Floats:
    """(H, W): near 1 along a picture's long straight edges, where a small wobble would catch the eye."""
    dx, dy = (cv2.Sobel(cv2.GaussianBlur(image, (0, 0), 1), cv2.CV_32F, *axis) for axis in ((1, 0), (0, 1)))
    xx, xy, yy = (cv2.GaussianBlur((a * b).sum(-1), (0, 0), 10) for a, b in ((dx, dx), (dx, dy), (dy, dy)))
    coherence = np.hypot(xx - yy, 2 * xy) / (xx + yy + 0.01)
    return np.asarray(((coherence - 0.55) / 0.3).clip(0, 1))

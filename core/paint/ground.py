"""A painting's first strokes, which cover the canvas before any is chosen for its gain."""

import math

import cv2
import numpy as np

from core.media.pixels import sample
from core.paint.geometry import COLUMNS, completed
from core.system.arrays import Floats


def ground(height: int, width: int, count: int, rng: np.random.Generator) -> Floats:
    """A thirtieth of `count`: broad overlapping strokes over the whole canvas, so that none of it stays bare."""
    budget = count // 30
    rows = int(np.clip(round(math.sqrt(2 * budget * height / width)), 1, max(1, budget)))
    if not (columns := budget // rows):
        return np.empty((0, COLUMNS), np.float32)
    cell_width, cell_height = width / columns, height / rows
    row, column = np.divmod(rng.permutation(rows * columns), columns)
    tilt = rng.normal(-0.15, 0.12, len(row)).clip(-0.4, 0.1) * min(1.0, 2 * cell_height / cell_width)
    cos, sin = np.cos(tilt), np.abs(np.sin(tilt))
    # Each stroke holds its whole cell, with room for a brush's ragged edge.
    length, breadth = cell_width * cos + cell_height * sin, cell_width * sin + cell_height * cos
    centres = (column + 0.5) * cell_width, (row + 0.5) * cell_height
    return completed(np.stack([*centres, 1.35 * length, 1.15 * breadth, tilt], axis=1)).astype(np.float32)


def underpainting(target: Floats, flow: Floats, count: int, rng: np.random.Generator) -> Floats:
    """At most `count` strokes that follow the flow, as in Hertzmann's painter. Plain areas keep them."""
    height, width = flow.shape
    spacing = math.sqrt(height * width / max(count, 1))
    rows, columns = int(height / spacing), int(width / spacing)
    if not count or not rows * columns:
        return np.empty((0, COLUMNS), np.float32)
    row, column = np.divmod(rng.permutation(count := rows * columns), columns)
    places = np.column_stack(
        [(column + rng.random(count)) * width / columns, (row + rng.random(count)) * height / rows]
    )
    angle, length = sample(flow, places), spacing * rng.uniform(2.6, 4.2, count)
    ends = places + np.multiply.outer([1, -1], length[:, None] / 2 * np.column_stack([np.cos(angle), np.sin(angle)]))
    ahead, behind = np.angle(np.exp(2j * (sample(flow, ends) - angle))) / 2
    bend = ((ahead - behind) / 8 + rng.normal(0, 0.03, count)).clip(-0.18, 0.18)
    # One that would run into another colour stops short.
    change = np.abs(sample(target, ends) - sample(target, places)).max((0, 2))
    length *= np.interp(change, (0.15, 0.4), (1, 0.5))
    way = rng.choice([-1, 1], count)
    shape = length, spacing * rng.uniform(0.65, 1, count), angle + np.pi * (way < 0) + rng.normal(0, 0.1, count)
    return np.column_stack([places, *shape, bend * way, rng.uniform(0.25, 0.7, count)]).astype(np.float32)


def flow_of(picture: Floats, span: float) -> Floats:
    """(H, W): the angle of least change. Plain areas take their neighbours', or a right hand's slant."""
    size = [max(2, round(side * 128 / span)) for side in picture.shape[1::-1]]
    small = cv2.GaussianBlur(cv2.resize(picture, size, interpolation=cv2.INTER_AREA), (0, 0), 0.8)
    gradient = cv2.Sobel(small, cv2.CV_32F, 1, 0) + 1j * cv2.Sobel(small, cv2.CV_32F, 0, 1)
    # Squared, a gradient's angle is doubled, so the two sides of a line agree.
    doubled = -np.square(gradient).sum(-1, keepdims=True)
    planes = (doubled / np.sqrt(np.abs(doubled) + 1e-3)).view(np.float32)
    smooth = sum(share * cv2.GaussianBlur(planes, (0, 0), sigma) for share, sigma in ((1, 2.5), (0.5, 14)))
    cos, sin = cv2.split(cv2.resize(smooth, picture.shape[1::-1]))
    return np.asarray(np.arctan2(sin - 1e-3, cos + 5e-4) / 2, np.float32)

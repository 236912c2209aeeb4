"""The moves under which a design repeats, and the smallest unit that they leave to be drawn."""

import itertools
from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np

from core.pattern.motif import affine
from core.pattern.repeat.compare import mapped
from core.system.arrays import Floats

_SQUARE = np.array([(0.0, 0), (1, 0), (1, 1), (0, 1)])


def corners_of(origin: Floats, sides: Floats) -> Floats:
    """(4, 2) of a parallelogram whose sides are columns."""
    return origin + _SQUARE @ sides.T


def box_of(points: Floats, margin: float = 0) -> Floats:
    """(4, 2): the upright corners around points."""
    low, high = points.min(0) - margin, points.max(0) + margin
    return corners_of(low, np.diag(high - low))


def shared(first: Floats, second: Floats) -> tuple[float, Floats]:
    """The area and the corners of what two convex polygons share."""
    for start, end in zip(second, np.roll(second, -1, 0), strict=True):
        normal = np.array([end[1] - start[1], start[0] - end[0]])
        first = _half(first, normal * np.sign(normal @ (start - second.mean(0))), start)
    return (cv2.contourArea(first.astype(np.float32)) if len(first) > 2 else 0), first


def steps_between(shifts: Floats, first: Floats, second: Floats) -> Floats:
    """(N, 2): the sums of `shifts` that may bring one polygon onto another."""
    own, other = (polygon @ np.linalg.pinv(shifts).T for polygon in (first, second))
    low, high = np.floor(other.min(0) - own.max(0) + 1 + 1e-3), np.ceil(other.max(0) - own.min(0) - 1e-3)
    steps = list(itertools.product(*map(np.arange, low, high)))
    return np.reshape(steps, (len(steps), len(low))) @ shifts.T


@dataclass(frozen=True)
class Group:
    """A wallpaper group, a frieze group or a rosette."""

    shifts: Floats
    """Two, one or none, as columns."""
    moves: Floats = field(default_factory=lambda: np.eye(3)[None])
    """(N, 3, 3): one for each way that a copy can face. The first changes nothing."""

    def reaching(self, polygon: Floats, goal: Floats) -> list[Floats]:
        """All the moves that may take some of a polygon into another."""
        return [
            affine(np.eye(2), step) @ move
            for move in self.moves
            for step in steps_between(self.shifts, mapped(move, polygon), goal)
        ]

    def facings(self, centre: Floats) -> list[Floats]:
        """A few of its turns and flips, each as the move that takes a point least far."""
        offsets = [(move, mapped(move, centre) - centre) for move in (*self.moves[1:3], *self.moves[3:][-2:])]
        return [affine(np.eye(2), self.reduced(offset) - offset) @ move for move, offset in offsets]

    def neighbours(self, centre: Floats) -> list[Floats]:
        """Those, and the shifts both ways."""
        return [*(affine(np.eye(2), shift) for shift in (*self.shifts.T, *-self.shifts.T)), *self.facings(centre)]

    def reduced(self, offset: Floats) -> Floats:
        """Less the nearest sum of shifts."""
        return offset - self.shifts @ np.rint(np.linalg.pinv(self.shifts) @ offset)

    @cached_property
    def tile(self) -> Floats:
        """A lattice's sides: the fewest cells that make a rectangle, or nearly one. An upright one is preferred."""
        sums = np.array([pair for pair in itertools.product(range(-4, 5), repeat=2) if any(pair)]) @ self.shifts.T
        angles, lengths = np.arctan2(sums[:, 1], sums[:, 0]), np.linalg.norm(sums, axis=1)
        skew = np.abs(angles - angles[:, None] - np.pi / 2)
        cells = lengths * lengths[:, None] / abs(np.linalg.det(self.shifts))
        costs = cells * (1 + 30 * skew) * (1 + 3.5 * (np.abs(angles[:, None]) > 1e-6)) + np.abs(angles[:, None])
        return sums[list(np.unravel_index(costs.argmin(), costs.shape))].T

    def unit(self, frame: Floats) -> Floats:
        """A convex polygon, whose copies fill the frame and do not overlap."""
        centre, reach = frame.mean(0), float(np.linalg.norm(np.ptp(frame, axis=0)))
        if len(self.moves) == 1 and self.shifts.shape[1] == 2:
            # Columns of bricks, as a half-drop is printed.
            sides = self.tile * (abs(np.linalg.det(self.shifts) / np.linalg.det(self.tile)), 1)
            return corners_of(np.rint(centre - sides.sum(1) / 2), sides)
        # A Dirichlet cell: all that is nearer to one point than to that point's copies.
        metric = np.einsum("nji,njk->ik", self.moves[:, :2, :2], self.moves[:, :2, :2])
        span = np.linalg.norm(self.shifts, axis=0).max() if self.shifts.size else reach / 2
        points = centre + span * np.mgrid[-4:5, -4:5].reshape(2, -1).T / 9
        near = np.array(self.reaching(box_of(points), box_of(points, 1.5 * span)))
        gaps = np.einsum("mij,nj->nmi", near[:, :2, :2], points) + near[:, :2, 2] - points[:, None]
        room = np.sort(np.linalg.norm(gaps, axis=-1), axis=1)[:, : min(2, len(near))][:, -1]
        best = int(np.argmax(room - 0.01 * np.linalg.norm(points - centre + 1, axis=1)))
        cell = box_of(frame, reach)
        for gap in gaps[best][np.linalg.norm(gaps[best], axis=1) > 1e-6]:
            cell = _half(cell, metric @ gap, points[best] + gap / 2)
        if self.shifts.shape[1] == 2:
            return cell
        parts = [shared(cell, mapped(move, frame))[1] for move in self.reaching(frame, cell)]
        return shared(cell, box_of(np.concatenate(parts)))[1]

    def symmetry(self) -> tuple[int, bool, bool]:
        """The highest order of its turns, whether it has a mirror, and whether it has a glide and no mirror."""
        flips = [move for move in self.moves if np.linalg.det(move) < 0]
        offsets = (
            affine(np.eye(2), self.shifts @ n) for n in itertools.product((0, 1, -1), repeat=self.shifts.shape[1])
        )
        mirrored = any(np.allclose((o @ flip) @ (o @ flip), np.eye(3), atol=0.01) for o in offsets for flip in flips)
        return len(self.moves) - len(flips), mirrored, bool(flips) and not mirrored


def _half(polygon: Floats, normal: Floats, through: Floats) -> Floats:
    """The part of a convex polygon behind a line."""
    heights, corners = (polygon - through) @ normal / (np.linalg.norm(normal) + 1e-12), []
    for n, (corner, height) in enumerate(zip(polygon, heights, strict=True)):
        if height * heights[n - 1] < 0 and min(abs(height), abs(heights[n - 1])) > 1e-6:
            corners.append(corner + (polygon[n - 1] - corner) * height / (height - heights[n - 1]))
        if height <= 1e-6:
            corners.append(corner)
    return np.reshape(corners, (-1, 2))

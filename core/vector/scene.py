"""A vector picture as packed arrays: filled cubic paths, bottom first."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from core.system.arrays import Bools, Floats, Ints

if TYPE_CHECKING:
    from core.vector.symbols import Copy

FLAT, LINEAR, RADIAL = range(3)
PAD, REFLECT, REPEAT = range(3)


@dataclass(frozen=True)
class Fill:
    """A flat colour (one stop), or a gradient."""

    colours: Floats
    """(stops, 4) sRGB with straight alpha, 0 to 1."""
    offsets: Floats = field(default_factory=lambda: np.zeros(1))
    kind: int = FLAT
    spread: int = PAD
    frame: Floats = field(default_factory=lambda: np.eye(2, 3))
    """(2, 3) from the picture to where a linear gradient runs along x from 0 to 1, a radial one fills the unit disc."""
    focus: tuple[float, float] = (0.0, 0.0)


@dataclass(frozen=True)
class Name:
    """What an SVG calls a group or a path. Either text may be empty."""

    id: str
    label: str
    group: int | None
    """Tells groups apart. A path has none."""


@dataclass(frozen=True)
class Shape:
    """One path while a scene is being built."""

    contours: Sequence[Floats]
    """Closed loops, each (curves, 3, 2) as in `Scene.points`."""
    fill: Fill
    layer: str
    even_odd: bool = False
    copy: "Copy | None" = None
    """The `<use>` that it stands in for."""
    names: tuple[Name, ...] = ()
    """From an SVG: the groups around it, outermost first, and then its own name if it has one."""


@dataclass(frozen=True)
class Scene:
    """Paths own runs of contours and of stops, and contours own runs of curves. Each `*_starts` ends in the total."""

    width: int
    height: int
    points: Floats
    """(curves, 3, 2): each curve's start and two handles. It ends where the next one in its contour starts."""
    contour_starts: Ints
    path_starts: Ints
    even_odd: Bools
    colours: Floats
    """(stops, 4) sRGB with straight alpha."""
    offsets: Floats
    stop_starts: Ints
    kinds: Ints
    spreads: Ints
    frames: Floats
    foci: Floats
    layers: tuple[str, ...]
    """The name of each path's group."""
    copies: tuple["Copy | None", ...]
    names: tuple[tuple[Name, ...], ...]

    @classmethod
    def pack(cls, width: int, height: int, shapes: Sequence[Shape]) -> "Scene":
        """Pack the shapes that have an outline."""
        shapes = [shape for shape in shapes if len(shape.contours)]
        contours = [contour for shape in shapes for contour in shape.contours]
        fills = [shape.fill for shape in shapes]
        return cls(
            width,
            height,
            points=np.concatenate([np.empty((0, 3, 2)), *contours], dtype=np.float32),
            contour_starts=_starts([len(contour) for contour in contours]),
            path_starts=_starts([len(shape.contours) for shape in shapes]),
            even_odd=np.array([shape.even_odd for shape in shapes], bool),
            colours=np.concatenate([np.empty((0, 4)), *(fill.colours for fill in fills)], dtype=np.float32),
            offsets=np.concatenate([np.empty(0), *(fill.offsets for fill in fills)], dtype=np.float32),
            stop_starts=_starts([len(fill.colours) for fill in fills]),
            kinds=np.array([fill.kind for fill in fills], np.int64),
            spreads=np.array([fill.spread for fill in fills], np.int64),
            frames=np.array([fill.frame for fill in fills], np.float32).reshape(-1, 2, 3),
            foci=np.array([fill.focus for fill in fills], np.float32).reshape(-1, 2),
            layers=tuple(shape.layer for shape in shapes),
            copies=tuple(shape.copy for shape in shapes),
            names=tuple(shape.names for shape in shapes),
        )

    def __len__(self) -> int:
        return len(self.layers)

    def shapes(self) -> list[Shape]:
        """The inverse of `pack`."""
        contours = np.split(self.points, self.contour_starts[1:-1])
        shapes = []
        for path, layer in enumerate(self.layers):
            stops = slice(*self.stop_starts[path : path + 2])
            style = int(self.kinds[path]), int(self.spreads[path]), self.frames[path], tuple(self.foci[path])
            fill = Fill(self.colours[stops], self.offsets[stops], *style)
            outline = contours[self.path_starts[path] : self.path_starts[path + 1]]
            shapes.append(Shape(outline, fill, layer, bool(self.even_odd[path]), self.copies[path], self.names[path]))
        return shapes

    def resized(self, width: int, height: int) -> "Scene":
        """The same picture on a canvas of another size."""
        return replace(self.scaled(width / self.width, height / self.height), width=width, height=height)

    def scaled(self, across: float, down: float) -> "Scene":
        """The picture scaled about the origin, on the same canvas."""
        scale = np.array([across, down, 1], np.float32)
        return replace(self, points=self.points * scale[:2], frames=self.frames / scale)

    def moved(self, x: float, y: float, width: int, height: int) -> "Scene":
        """The picture shifted by `x`, `y`, on a canvas of the given size."""
        shift = np.array([x, y], np.float32)
        frames = self.frames.copy()
        frames[..., 2] -= frames[..., :2] @ shift
        return replace(self, width=width, height=height, points=self.points + shift, frames=frames)

    @cached_property
    def following(self) -> Ints:
        """For each curve, the curve at whose start it ends."""
        following = np.arange(1, len(self.points) + 1)
        following[self.contour_starts[1:] - 1] = self.contour_starts[:-1]
        return following

    @property
    def curve_starts(self) -> Ints:
        """Where each path's curves start."""
        return self.contour_starts[self.path_starts]

    def chords(self) -> Floats:
        """The distance between each curve's ends."""
        return np.asarray(np.linalg.norm(self.points[self.following, 0] - self.points[:, 0], axis=1))

    def straight(self, tolerance: float | Floats) -> Bools:
        """Which curves stay within `tolerance` of the line between their ends."""
        start, end = self.points[:, :1], self.points[self.following, :1]
        chord, handles = end - start, self.points[:, 1:] - start
        along = ((handles * chord).sum(-1) / ((chord**2).sum(-1) + 1e-12)).clip(0, 1)
        return np.asarray(np.linalg.norm(handles - along[..., None] * chord, axis=-1).max(1, initial=0) <= tolerance)


def polygon(corners: Floats) -> Floats:
    """The contour through `corners` (..., N, 2) in straight lines."""
    chords = np.roll(corners, -1, axis=-2) - corners
    return corners[..., None, :] + chords[..., None, :] * np.array([[0], [1 / 3], [2 / 3]])


def contour_of(curves: NDArray[np.complex128]) -> Floats:
    """From whole cubics (N, 4), as complex numbers."""
    return np.ascontiguousarray(curves[:, :3]).view(np.float64).reshape(-1, 3, 2)


def owners(starts: Ints) -> Ints:
    """For each item, the run in `starts` that it belongs to."""
    return np.repeat(np.arange(len(starts) - 1), np.diff(starts))


def _starts(counts: Sequence[int]) -> Ints:
    return np.cumsum([0, *counts], dtype=np.int64)

"""Symbols and their copies, carried through a scene.

A copy lies in the scene as plain stand-in paths, so it can be drawn, scaled and edited like any others. When the scene
is written, the stand-ins become a `<use>` again, with the matrix and the colours that they have by then.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache, cached_property

import numpy as np

from core.system.arrays import Bools, Floats, Ints, Pixels
from core.vector.scene import Scene, Shape

Box = tuple[float, float, float, float]


@dataclass(frozen=True, eq=False)
class Symbol:
    """Artwork that is defined once. All is in its own coordinates."""

    name: str
    title: str
    art: Scene | Pixels
    stand_in: Scene
    exact: bool
    """The stand-in has the art's own paths and colours. Otherwise it is one silhouette."""
    tinted: Bools | None = None
    """For a brush's print: which paths take their fill from the copy. It then has no viewport."""

    @property
    def size(self) -> tuple[int, int]:
        """Of its viewBox."""
        return (self.art.width, self.art.height) if isinstance(self.art, Scene) else self.art.shape[1::-1]

    @cached_property
    def basis(self) -> Floats:
        """(points, 3): a copy's points are this times its matrix."""
        points = self.stand_in.points.reshape(-1, 2).astype(np.float64)
        return np.column_stack([points, np.ones(len(points))])

    @cached_property
    def fit(self) -> Floats:
        """(3, points): from a copy's points to its matrix, by least squares."""
        return np.linalg.pinv(self.basis)

    def recoloured(self, colours: Floats) -> Scene | Pixels:
        """The art, once its stand-in has those colours."""
        change = (colours - self.stand_in.colours) * np.array([1, 1, 1, 0], np.float32)
        if isinstance(self.art, Scene):
            return replace(self.art, colours=(self.art.colours + change).clip(0, 1))
        return (self.art + 255 * change[0]).round().clip(0, 255).astype(np.uint8)


@dataclass(frozen=True, eq=False)
class Tiling:
    """A `<pattern>` that fills the canvas."""

    cell: tuple[float, float]
    uses: tuple["Copy", ...]
    """What one cell holds."""


@dataclass(frozen=True, eq=False)
class Copy:
    """One `<use>`, or one in a cell of a tiling."""

    symbol: Symbol
    viewport: Box
    """Where the symbol lies before the copy's own transform."""
    tiling: Tiling | None = None
    placing: Floats = field(default_factory=lambda: np.eye(3))
    """(3, 3): in a tiling, from its viewport to the pattern's coordinates."""
    clip: Scene | None = None
    """On a canvas of 1 by 1, so that it follows the scene to any size."""

    @property
    def from_symbol(self) -> Floats:
        """(3, 3) from the symbol's coordinates to those that the copy's transform takes."""
        (x, y, width, height), size = self.viewport, self.symbol.size
        return self.placing @ np.array([[width / size[0], 0, x], [0, height / size[1], y], [0, 0, 1]])

    def shapes(self, transform: Floats, layer: str, tint: Floats | None = None) -> list[Shape]:
        """Its stand-ins, under that (3, 3) transform."""
        matrix = transform @ self.from_symbol
        inverse, shapes = np.linalg.inv(matrix), []
        for shape in self.symbol.stand_in.shapes():
            fill = replace(shape.fill, frame=shape.fill.frame @ inverse)
            fill = fill if tint is None else replace(fill, colours=np.append(tint[:3], fill.colours[0, 3])[None])
            contours = [contour @ matrix[:2, :2].T + matrix[:2, 2] for contour in shape.contours]
            shapes.append(Shape(contours, fill, layer, shape.even_odd, self))
        return shapes


@dataclass(frozen=True)
class Placement:
    """A copy as it stands in a scene."""

    copy: Copy
    paths: range
    transform: Floats
    """(3, 3), SVG's own."""
    colours: Floats


def placements(scene: Scene) -> Iterator[Placement]:
    """Bottom first."""
    curves = scene.curve_starts
    for copy, run in itertools.groupby(range(len(scene)), scene.copies.__getitem__):
        if copy is not None:
            first = next(run)
            end = first + len(copy.symbol.stand_in)
            matrix = (copy.symbol.fit @ scene.points[curves[first] : curves[end]].reshape(-1, 2)).T
            transform = np.vstack([matrix, (0, 0, 1)]) @ np.linalg.inv(copy.from_symbol)
            yield Placement(copy, range(first, end), transform, scene.colours[slice(*scene.stop_starts[[first, end]])])


class Ties:
    """Projects changes to a scene onto those that its copies can follow. The same map carries gradients back."""

    def __init__(self, scene: Scene) -> None:
        groups: dict[tuple[Symbol, bool], list[int]] = {}
        for each in placements(scene):
            groups.setdefault((each.copy.symbol, each.copy.tiling is None), []).append(each.paths.start)
        self._groups: list[tuple[Symbol, bool, Ints, Ints]] = [
            (
                symbol,
                movable,
                scene.curve_starts[firsts, None] + np.arange(len(symbol.stand_in.points)),
                scene.stop_starts[firsts, None] + np.arange(len(symbol.stand_in.colours)),
            )
            for (symbol, movable), firsts in groups.items()
        ]

    def points(self, change: Floats) -> Floats:
        """A copy moves as a whole, and a tiling's cells stay where they are."""
        change = change.copy()
        for symbol, movable, curves, _ in self._groups:
            moves = change[curves].reshape(len(curves), -1, 2)
            change[curves] = (symbol.basis @ (symbol.fit @ moves)).reshape(*curves.shape, 3, 2) * movable
        return change

    def colours(self, change: Floats) -> Floats:
        """A symbol's own colours change in all of its copies alike, and its opacity stays."""
        change = change.copy()
        for symbol, _, _, stops in self._groups:
            change[stops] = (change[stops] if symbol.tinted is not None else change[stops].mean(0)) * [1, 1, 1, 0]
        return change


def redrawn(start: Scene, moved: Scene) -> Scene:
    """`moved`, in which all copies of a symbol have been bent alike, with its symbols bent to match."""
    symbols: dict[Symbol, Symbol] = {}
    for each in placements(start):
        curves = slice(*start.curve_starts[[each.paths.start, each.paths.stop]])
        symbol, moves = each.copy.symbol, moved.points[curves] - start.points[curves]
        if symbol not in symbols and symbol.exact and moves.any():
            back = np.linalg.inv((each.transform @ each.copy.from_symbol)[:2, :2])
            art = replace(symbol.stand_in, points=(symbol.stand_in.points + moves @ back.T).astype(np.float32))
            symbols[symbol] = replace(symbol, art=art, stand_in=art)

    @cache
    def tiling_of(tiling: Tiling) -> Tiling:
        return replace(tiling, uses=tuple(map(copy_of, tiling.uses)))

    @cache
    def copy_of(copy: Copy) -> Copy:
        return replace(
            copy, symbol=symbols.get(copy.symbol, copy.symbol), tiling=copy.tiling and tiling_of(copy.tiling)
        )

    return replace(moved, copies=tuple(copy and copy_of(copy) for copy in moved.copies))


def detached(scene: Scene) -> Scene:
    """With the copies that can be plain paths as plain paths, so that each may change in its own way."""
    return replace(
        scene, copies=tuple(None if c is None or (c.symbol.exact and not c.clip) else c for c in scene.copies)
    )

"""A made-up technical flat, as pieces of cloth and marks, bottom first. Points are complex, with y down."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import CubicSpline

from core.garment.frame import Line, Piece

Path = NDArray[np.complex128]


@dataclass(frozen=True)
class Cloth:
    """It hides what was drawn before it."""

    outline: Path
    piece: Piece
    spine: Path | None = None
    """The grain runs along it, or across it in a band. Without one, it is upright."""


@dataclass(frozen=True)
class Mark:
    """A button is its centre. It shows only on cloth."""

    path: Path
    line: Line
    size: float = 0


@dataclass
class Draft:
    """The body is about 2 wide, and its middle is at x = 0."""

    rng: np.random.Generator
    items: list[Cloth | Mark] = field(default_factory=list)

    def between(self, low: float, high: float) -> float:
        """Evenly."""
        return float(self.rng.uniform(low, high))

    def maybe(self, chance: float) -> bool:
        """So often."""
        return bool(self.rng.random() < chance)

    def cloth(self, piece: Piece, *edges: Any, spine: Path | None = None, pair: bool = False) -> Path:
        """With its mirror image if it is one of a `pair`. Returns its outline."""
        outline = joined(*edges)
        self.items.append(Cloth(outline, piece, spine))
        if pair:
            self.items.append(Cloth(mirrored(outline), piece, None if spine is None else mirrored(spine)))
        return outline

    def mark(self, line: Line, path: Path | complex, pair: bool = False, size: float = 0) -> None:
        """With its mirror image if it is one of a `pair`."""
        self.items.append(mark := Mark(np.atleast_1d(path), line, size))
        if pair:
            self.items.append(replace(mark, path=mirrored(mark.path)))

    def stitch(self, edge: Path, inset: float, chance: float = 0.55, pair: bool = False) -> None:
        """One row or two, to the right of an edge as it is walked."""
        for row in range(self.maybe(chance) * (1 + self.maybe(0.3))):
            self.mark(Line.STITCH, beside(edge, inset + row * np.sign(inset) * self.between(0.02, 0.045)), pair)

    def band(self, edge: Path, width: float, piece: Piece = Piece.BAND, pair: bool = False) -> Path:
        """A strip to the right of an edge. Returns its other edge."""
        other = beside(edge, width)
        self.cloth(piece, edge, other[::-1], spine=edge if piece == Piece.BAND else None, pair=pair)
        if piece == Piece.BAND and self.maybe(0.25):
            ribs = int(length(edge) / self.between(0.035, 0.1)) + 3
            for start, end in zip(*(evenly(each, ribs)[1:-1] for each in (edge, other)), strict=True):
                self.mark(Line.FOLD, bow(start, start + (end - start) * self.between(0.7, 1)), pair)
        self.stitch(other, -np.sign(width) * 0.025, 0.3, pair)
        return other

    def folds(self, start: complex, heading: complex, count: int, spread: float, pair: bool = False) -> None:
        """A few creases that fan out."""
        for _ in range(count):
            first = start + spread * complex(*self.rng.normal(0, 1, 2))
            reach = heading * self.between(0.4, 1.3) * np.exp(1j * self.rng.normal(0, 0.25))
            path = bow(first, first + reach, self.rng.normal(0, 0.1))
            if self.maybe(0.12):
                path = curve(first, first + reach, first + reach * (1 + 0.25j), first + reach * (0.3 + 0.4j))
            self.mark(Line.FOLD, path, pair)

    def buttons(self, first: complex, last: complex, count: int, size: float, pair: bool = False) -> None:
        """In a row."""
        for place in np.linspace(first, last, count):
            self.mark(Line.BUTTON, place, pair, size)


def bow(start: complex, end: complex, sag: float = 0) -> Path:
    """An arc, which bulges to the right of its way by that share of its length."""
    t = np.linspace(0, 1, 20)
    return start + (end - start) * (t + 4j * sag * t * (1 - t))


def curve(*points: complex) -> Path:
    """Smoothly through points."""
    knots = np.append(0, np.sqrt(np.abs(np.diff(points)) + 1e-4).cumsum())
    return CubicSpline(knots, np.array(points, complex), bc_type="natural")(np.linspace(0, knots[-1], 12 * len(points)))


def joined(*parts: Any) -> Path:
    """Points and paths, end to end."""
    return np.concatenate([np.atleast_1d(part) for part in parts]).astype(complex)


def mirrored(path: Path) -> Path:
    """Left for right."""
    return -path.conj()


def whole(half: Path) -> Path:
    """A path from the left to the right, from its right half, which starts in the middle."""
    return joined(mirrored(half)[:0:-1], half)


def length(path: Path) -> float:
    """Along it."""
    return float(np.abs(np.diff(path)).sum())


def evenly(path: Path, count: int) -> Path:
    """So many points at equal steps."""
    along = np.append(0, np.abs(np.diff(path)).cumsum())
    return np.interp(np.linspace(0, along[-1], count), along, path)


def beside(path: Path, distance: float) -> Path:
    """A parallel path, to the right of its way."""
    path = evenly(path, 48)
    heading = np.gradient(path)
    return path + 1j * distance * heading / (np.abs(heading) + 1e-9)

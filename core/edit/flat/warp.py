"""Flat art's shapes move with one smooth warp, so shared edges stay shared.

Every demand on the warp is linear in its coefficients: that it leave lettering alone, move a circle as a whole, keep a
line straight and a level one level, and respect a mirror or a repeat. Steps are projected onto what meets them all.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import cv2
import numpy as np
import torch

from core.edit.constraints import Constraints
from core.edit.flat.geometry import Points, as_complex, circles_of, copied, mirrors_of, repeats_of, straight_lines
from core.edit.flat.lettering import Word, lettered, words_in
from core.edit.parameter import AdamParameter
from core.media.pixels import fitted, on_white, sample
from core.system.arrays import Bools, Floats, Pixels
from core.vector.raster import Gradients, render
from core.vector.rig import Rig
from core.vector.scene import Scene
from core.vector.symbols import placements

_KNOTS, _RATE, _FIRMNESS = 8, 0.004, 300
_LONG_LINE = 1 / 16
"""As a share of the figure's side."""
_MOTIF_SIDE = 256


class FlatParameters:
    """One warp for the plain paths, and one for each motif, which all its copies follow."""

    def __init__(self, start: Scene, seen: Floats, constraints: Constraints, words: Sequence[Word]) -> None:
        self._start, self._plain = start, ~copied(start)
        plain = Scene.pack(start.width, start.height, [shape for shape in start.shapes() if shape.copy is None])
        # Nothing may leave the canvas.
        free = constraints.where * _fading(np.ones(seen.shape[:2], np.uint8), 0.15 * constraints.span)
        self._warp = _Warp(plain, seen, constraints.figure, free, words) if len(plain) else None
        self._motifs = []
        everything = [each for each in placements(start) if each.copy.symbol.exact and constraints.where.min() > 0.1]
        for symbol in dict.fromkeys(each.copy.symbol for each in everything):
            own = [each for each in everything if each.copy.symbol is symbol]
            art = symbol.stand_in.resized(*fitted(*symbol.size, _MOTIF_SIDE))
            scale = np.divide(symbol.size, (art.width, art.height))
            linear = np.array([(each.transform @ each.copy.from_symbol)[:2, :2] * scale for each in own], np.float32)
            curves = start.curve_starts[[each.paths.start for each in own], None] + np.arange(len(art.points))
            self._motifs.append((_motif_warp(art, any(each.copy.tiling for each in own)), curves, linear))

    def scene(self) -> Scene:
        """The scene as it stands."""
        points = self._start.points.copy()
        if self._warp is not None:
            points[self._plain] += self._warp.moves()
        for warp, curves, linear in self._motifs:
            points[curves] += np.einsum("nij,cpj->ncpi", linear, warp.moves())
        return replace(self._start, points=points)

    def descend(self, gradients: Gradients, pace: float) -> None:
        """Take one step."""
        if self._warp is not None:
            self._warp.descend(gradients.points[self._plain], pace)
        for warp, curves, linear in self._motifs:
            warp.descend(np.einsum("nij,ncpi->cpj", linear, gradients.points[curves]), pace)


def _motif_warp(art: Scene, is_tiled: bool) -> "_Warp":
    """A tile's rim stays where it is, since its neighbours meet it there."""
    image, free = render(art), np.ones((art.height, art.width), np.float32)
    if is_tiled:
        hull = cv2.convexHull(art.points[:, 0].round().astype(np.int32))
        free = _fading(cv2.fillConvexPoly(np.zeros(free.shape, np.uint8), hull, (1,)), 0.12 * _MOTIF_SIDE)
    seen = on_white(image)
    return _Warp(art, seen, (image[..., 3] > 0.01) | (image[..., 3].max() <= 0.01), free, words_in(art, seen))


def _fading(inside: Pixels, width: float) -> Floats:
    """From 0 at the area's edge, smoothly to 1."""
    depth = cv2.distanceTransform(np.pad(inside, 1), cv2.DIST_L2, 3)[1:-1, 1:-1] - 2
    return np.asarray(np.sin(np.pi / 2 * (depth / width).clip(0, 1)) ** 2)


class _Warp:
    def __init__(self, scene: Scene, seen: Floats, figure: Bools, free: Floats, words: Sequence[Word]) -> None:
        x, y, width, height = cv2.boundingRect(figure.view(np.uint8))
        side = max(np.sqrt(width * height), max(width, height) / 3)
        spacing = side / (_KNOTS - 1)
        across, down = (np.linspace(0, each, max(2, round(each / spacing) + 1)) for each in (width, height))
        knots = (x + across + 1j * (y + down[:, None])).ravel()

        def field(places: Points) -> Floats:
            """(..., knots): what each coefficient moves those places by."""
            distances = np.abs(places[..., None] - knots) ** 2 / (1.2 * spacing**2)
            weights = np.exp(distances.min(-1, keepdims=True) - distances)
            here = sample(free, np.stack([places.real, places.imag], -1))
            return np.asarray(weights * (here / weights.sum(-1))[..., None])

        self._rig = Rig(scene, _LONG_LINE * side)
        self._rest = self._rig.pose(np.zeros_like(scene.points))
        points, held = as_complex(scene.points), lettered(scene, words)
        basis = field(points).astype(np.complex64)
        demands = [_real(basis[held, 0]), *_line_demands(scene, _LONG_LINE * side, field)]
        for circle in circles_of(scene):
            rows = np.concatenate([(3 * circle[:, None] + np.arange(3)).ravel(), 3 * scene.following[circle]])
            places, moves = points.ravel()[rows], basis.reshape(-1, len(knots))
            similarity = np.column_stack([places - places.mean(), np.ones(len(rows))])
            rigid = similarity @ np.linalg.pinv(similarity) @ moves[rows]
            demands.append(_real(moves[rows] - rigid))
            moves[rows] = rigid
        for places, images, sign in mirrors_of(seen, figure):
            demands.append(_real(field(images)) - sign * _real(field(places), conjugate=True))
        demands += [_real(field(moved) - field(places)) for places, moved in repeats_of(seen)]
        basis[held] = 0
        # The rig takes each handle's shift from its anchor's.
        basis[:, 1:] -= np.stack([basis[:, 0], basis[scene.following, 0]], 1)
        stiffness = _FIRMNESS * sum(rows.T @ rows for rows in demands)
        self._basis, self._projection = basis, np.linalg.inv(np.eye(2 * len(knots)) + stiffness)
        self._coefficients = AdamParameter((2 * len(knots),), _RATE * side)

    def moves(self) -> Floats:
        real, imaginary = np.split(self._projection @ self._coefficients.value.detach().numpy(), 2)
        move = self._basis @ (real + 1j * imaginary).astype(np.complex64)
        return np.asarray(self._rig.pose(move.view(np.float32).reshape(-1, 3, 2)) - self._rest)

    def descend(self, gradient: Floats, pace: float) -> None:
        pull = as_complex(self._rig.pull_back(np.ascontiguousarray(gradient))).astype(np.complex64).ravel()
        pull = (pull.conj() @ self._basis.reshape(len(pull), -1)).conj()
        self._coefficients.value.grad = torch.tensor(self._projection @ np.append(pull.real, pull.imag)).float()
        self._coefficients.step(pace)


def _line_demands(scene: Scene, shortest: float, field: Callable[[Points], Floats]) -> list[Floats]:
    lines = np.flatnonzero(straight_lines(scene, shortest))
    start, end = (as_complex(scene.points[each, 0]) for each in (lines, scene.following[lines]))
    normals = 1j * (end - start) / np.abs(end - start)
    shares = np.linspace(0, 1, 6)[:, None]
    along = field(start + shares * (end - start))
    sideways = np.concatenate([along * normals.real[:, None], along * normals.imag[:, None]], -1)
    turn = sideways[-1] - sideways[0]
    bows = sideways - sideways[0] - shares[..., None] * turn
    return [bows.reshape(-1, turn.shape[1]), turn[np.abs(normals.real * normals.imag) < 0.01]]


def _real(matrix: Points | Floats, conjugate: bool = False) -> Floats:
    """As it acts on real parts stacked over imaginary ones. With `conjugate`, it gives its product's conjugate."""
    sign = -1 if conjugate else 1
    return np.block([[matrix.real, -matrix.imag], [sign * matrix.imag, sign * matrix.real]]).astype(np.float64)

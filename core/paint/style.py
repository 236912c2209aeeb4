"""What a brush and a fidelity make of a photo: what to aim for, where to take care, and how freely to mix."""

import math
from dataclasses import replace

import numpy as np

from core.media.faces import find_faces
from core.media.pixels import from_lab, lab, sample
from core.paint import paper
from core.paint.brushes import Brush
from core.paint.fitter import StrokeFitter
from core.paint.geometry import X, Y
from core.paint.ground import flow_of, ground, underpainting
from core.paint.painting import Painting
from core.paint.search import MIN_ELONGATION, MIN_WIDTH, Limits, rectangles
from core.system.arrays import Floats

_UNMARKED_WEIGHT = 0.04
_UNDERPAINTING = 260
"""Strokes a page."""
_FACE_SHARE, _MOST_FACE_WEIGHT = 0.25, 16
"""Faces together weigh as much as this share of the picture, if that is more than they do."""


class Style:
    """The flat brush is always faithful, since it has no handling to show."""

    def __init__(
        self, photo: Floats, marked: Floats | None, brush: Brush, fidelity: float, pages: int, seed: int
    ) -> None:
        """`marked` is where the user wants the detail. Without it, faces get it."""
        self._brush, self._looseness = brush, (1 - fidelity) * bool(brush.prints)
        self._span, self._seed = math.sqrt(photo[..., 0].size / pages), seed
        if marked is None:
            self._care = _faces_in(photo) if brush.prints else np.zeros(photo.shape[:2], np.float32)
            extra = min(_FACE_SHARE / (float(self._care.mean()) + 1e-6), _MOST_FACE_WEIGHT) * self._care.any()
            self._weight = (1 + extra * self._care) / (1 + extra)
        else:
            self._care, self._weight = marked, marked.clip(_UNMARKED_WEIGHT)
        self._target = _on_paper(photo) if brush.transparent else photo

    def primed(self, count: int, rng: np.random.Generator) -> tuple[StrokeFitter, int]:
        """A canvas with its first strokes, and how many of them must stay."""
        brush, (height, width) = self._brush, self._weight.shape
        fitter = StrokeFitter(self._target, self._weight, self._limits(), paper.COLOUR if brush.transparent else None)
        following = min(count // 4, round(_UNDERPAINTING * height * width / self._span**2)) * bool(brush.prints)
        layers = ground(height, width, count, rng), underpainting(self._target, fitter.limits.flow, following, rng)
        fitter.strokes = np.concatenate(layers)
        return fitter, len(fitter.strokes) * bool(brush.prints)

    def painting(self, fitter: StrokeFitter) -> Painting:
        """The fitter's strokes, with the brush."""
        spread, colours = self._brush.spread, fitter.colours()
        strokes = fitter.strokes * [1, 1, (1 + 2 * spread) / 3, spread, 1, 1, 1]
        thickness, (height, width) = np.ones(len(strokes)), self._weight.shape
        if self._brush.thick:
            # As painters do: lights are thick, and darks and faces thin.
            lightness, load = (
                colours.mean(1).clip(0, 1),
                np.random.default_rng(self._seed).uniform(0.55, 1, len(strokes)),
            )
            thickness = (
                np.interp(lightness, (0, 0.45, 0.8, 1), (0.4, 1, 0.9, 0.5)) * load * (1 - 0.6 * self._care_at(strokes))
            )
        return Painting(width, height, self._brush, fitter.background, strokes, colours, thickness.round(2))

    def broken(self, painting: Painting) -> Painting:
        """No two loads of a brush are mixed alike."""
        if not self._looseness or not len(painting.colours):
            return painting
        colours = lab(painting.colours[None].astype(np.float32))[0]
        noise = np.random.default_rng(self._seed + 1).standard_normal(colours.shape).clip(-2, 2)
        chroma = np.hypot(colours[:, 1], colours[:, 2])[:, None]
        # White stays white, and greys vary less than colours.
        amount = self._looseness * (1 - 0.7 * self._care_at(painting.strokes)) * ((100 - colours[:, 0]) / 15).clip(0, 1)
        colours[:, 1:] *= 1 + 0.2 * self._looseness
        colours += amount[:, None] * noise * np.hstack([np.full_like(chroma, 3.2), *[2.5 + 0.08 * chroma] * 2])
        return replace(painting, colours=from_lab(colours[None])[0].clip(0, 1))

    def _limits(self) -> Limits:
        if not self._brush.prints:
            return rectangles(self._weight.shape)
        loose, span = self._looseness, self._span
        return Limits(
            finest=np.maximum(MIN_WIDTH, span / 55 * loose * (1 - 0.65 * self._care), dtype=np.float32),
            widest=span / (5 if self._brush.transparent else 15),
            elongation=MIN_ELONGATION + 2 * loose,
            curved=True,
            flow=flow_of(self._target, span),
            astray=0.2 + 0.6 * loose,
            tolerance=1e-4 + 3e-3 * loose**2,
        )

    def _care_at(self, strokes: Floats) -> Floats:
        return sample(self._care, strokes[:, [X, Y]])


def _faces_in(photo: Floats) -> Floats:
    """(H, W): 1 on each face's features, fading to 0 around it."""
    found, (y, x) = np.zeros(photo.shape[:2], np.float32), np.ogrid[: len(photo), : photo.shape[1]]
    for left, top, width, height in find_faces(np.dstack([photo, np.ones_like(found)])):
        distance = np.hypot((x - left) / width - 0.5, ((y - top) / height - 0.55) / 1.15)
        found = np.maximum(found, ((0.7 - distance) / 0.25).clip(0, 1).astype(np.float32))
    return found


def _on_paper(photo: Floats) -> Floats:
    """Lighter and clearer, with its highlights left bare."""
    clear = 1.25 * photo - 0.25 * photo.mean(-1, keepdims=True)
    return np.asarray(paper.COLOUR * (0.1 + 0.9 * (1.04 * clear).clip(0, 1) ** 0.8), np.float32)

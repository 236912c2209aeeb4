"""A painting: a background colour and strokes, nothing else."""

import json
from dataclasses import dataclass, replace

import numpy as np

from core.media.canvas import Canvas
from core.media.pixels import hex_colour, to_bytes
from core.paint.brushes import Brush
from core.paint.geometry import ANGLE, BEND, LENGTH, TAPER, WIDTH
from core.system.arrays import Floats

_LIGHT = np.radians(-120)
_SAG_STEP, _TAPER_STEP = 0.2, 0.25


@dataclass(frozen=True)
class Painting:
    """Strokes are rows as `geometry` has them, in paint order."""

    width: int
    height: int
    brush: Brush
    background: Floats
    strokes: Floats
    colours: Floats
    thickness: Floats
    """Of each stroke, from 0 to 1: how much of its print's relief shows."""

    def resized(self, width: int, height: int) -> "Painting":
        """The same strokes on a canvas of another size."""
        across, down = width / self.width, height / self.height
        longer = across if width > height else down
        return replace(self, width=width, height=height, strokes=self.strokes * [across, down, longer, longer, 1, 1, 1])

    def first(self, count: int) -> "Painting":
        """The painting as it was after `count` strokes."""
        return replace(
            self, strokes=self.strokes[:count], colours=self.colours[:count], thickness=self.thickness[:count]
        )

    def marks(self) -> Floats:
        """For each stroke: its print, whether that is mirrored, and in coarse steps the print's sag and its taper."""
        strokes = self.strokes
        mirrored = self.brush.thick & (np.sin(strokes[:, ANGLE] - _LIGHT) < 0)
        sags = np.round(strokes[:, BEND] * strokes[:, LENGTH] / strokes[:, WIDTH] * (1 - 2 * mirrored) / _SAG_STEP)
        tapers = np.round(strokes[:, TAPER] / _TAPER_STEP)
        # Strokes of one shape share a print, so that an SVG needs few drawings of them.
        turns = np.where((sags == 0) & (tapers == 0), np.arange(len(strokes)), sags + 2 * tapers)
        prints = turns % max(1, len(self.brush.prints))
        return np.column_stack([prints, mirrored, sags * _SAG_STEP, tapers * _TAPER_STEP]) + 0.0

    def hex_colours(self) -> list[str]:
        """Each stroke's `#rrggbb`."""
        return ["#" + colour.tobytes().hex() for colour in to_bytes(self.colours)]

    def to_json(self, canvas: Canvas) -> bytes:
        """The stroke format of docs/paint.md."""
        rows = np.column_stack([self.strokes[:, :4], (np.degrees(self.strokes[:, 4]) + 180) % 360 - 180])
        strokes = [
            {"x": x, "y": y, "w": w, "h": h, "angle": angle, "color": colour, "opacity": self.brush.opacity}
            for (x, y, w, h, angle), colour in zip(
                rows.astype(float).round(3).tolist(), self.hex_colours(), strict=True
            )
        ]
        ground: dict[str, str | int] = {"brush": self.brush.name, "background": hex_colour(self.background)}
        added = {"bend": self.strokes[:, BEND], "taper": self.strokes[:, TAPER]} if self.strokes[:, BEND:].any() else {}
        for name, values in (added | ({"thickness": self.thickness} if self.brush.thick else {})).items():
            for stroke, value in zip(strokes, values.astype(float).round(4).tolist(), strict=True):
                stroke[name] = value
        ground |= {"edition": self.brush.edition} if self.brush.edition > 1 else {}
        return json.dumps(canvas.stored() | ground | {"strokes": strokes}).encode()

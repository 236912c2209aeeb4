"""A painting: a background colour and strokes, nothing else."""

import json
from dataclasses import dataclass, replace

import numpy as np

from core.media.canvas import Canvas
from core.media.pixels import hex_colour, to_bytes
from core.paint.brushes import Brush
from core.system.arrays import Floats


@dataclass(frozen=True)
class Painting:
    """Strokes are rows of x, y, length, width and angle in radians, in paint order."""

    width: int
    height: int
    brush: Brush
    background: Floats
    strokes: Floats
    colours: Floats

    def resized(self, width: int, height: int) -> "Painting":
        """The same strokes on a canvas of another size."""
        across, down = width / self.width, height / self.height
        longer = across if width > height else down
        return replace(self, width=width, height=height, strokes=self.strokes * [across, down, longer, longer, 1])

    def first(self, count: int) -> "Painting":
        """The painting as it was after `count` strokes."""
        return replace(self, strokes=self.strokes[:count], colours=self.colours[:count])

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
        ground = {"brush": self.brush.name, "background": hex_colour(self.background)}
        return json.dumps(canvas.stored() | ground | {"strokes": strokes}).encode()

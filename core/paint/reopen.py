"""Takes up a painting's JSON, to draw it again at another size or with another brush."""

from dataclasses import replace

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from core.errors import LimnerError, OptionError, about
from core.media import limits
from core.media.canvas import StoredSize
from core.media.file import File
from core.media.picture import Picture
from core.media.pixels import css_colour, fitted
from core.paint import brushes
from core.paint.geometry import BEND, COLUMNS
from core.paint.painting import Painting
from core.paint.run import result_of
from core.paint.spec import BRUSHES, PaintOptions
from core.tool import Frames

_FARTHEST = 1e6


class _Stroke(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    x: float = Field(ge=-_FARTHEST, le=_FARTHEST)
    y: float = Field(ge=-_FARTHEST, le=_FARTHEST)
    w: float = Field(ge=0, le=_FARTHEST)
    h: float = Field(ge=0, le=_FARTHEST)
    angle: float
    color: str
    opacity: float = Field(ge=0, le=1)
    bend: float = Field(default=0, ge=-1, le=1)
    taper: float = Field(default=0, ge=0, le=0.99)
    thickness: float = Field(default=1, ge=0, le=1)


class _Stored(StoredSize):
    brush: str
    edition: int = Field(default=1, ge=1, le=brushes.EDITION)
    background: str
    strokes: list[_Stroke] = Field(max_length=limits.SVG_ELEMENTS)


def reopen(
    file: File, options: PaintOptions, brush: str | Picture | None = None, mask: Picture | None = None
) -> Frames:
    """`strokes` keeps the first so many."""
    if mask is not None or options.refine:
        raise OptionError("refine" if options.refine else "mask", "it needs the photo; give that, or the project")
    with about(file.name):
        try:
            stored = _Stored.model_validate_json(file.read())
        except ValidationError as error:
            raise LimnerError(f"the painting is damaged at {'.'.join(map(str, error.errors()[0]['loc']))}") from None
        if brush is None and stored.brush not in BRUSHES:
            raise LimnerError(f"it was painted with {stored.brush[:60]}; give that picture, or a name, as the brush")
        chosen = brushes.built_in(stored.brush, stored.edition) if brush is None else brushes.brush_of(brush)
        strokes = stored.strokes[: options.strokes]
        if brush is None and len(opacities := {stroke.opacity for stroke in strokes}) > 1:
            raise LimnerError("its strokes differ in opacity, and a brush has only one; make them the same")
        if brush is None and opacities - {chosen.opacity}:
            chosen = replace(chosen, opacity=opacities.pop())
        rows = np.reshape(
            [(s.x, s.y, max(s.w, 1e-3), max(s.h, 1e-3), np.radians(s.angle), s.bend, s.taper) for s in strokes],
            (-1, COLUMNS),
        )
        rows[:, BEND:] *= bool(chosen.prints)
        thickness = np.array([stroke.thickness if chosen.thick else 1.0 for stroke in strokes])
        colours = np.reshape([css_colour(stroke.color)[:3] for stroke in strokes], (-1, 3))
        canvas = stored.canvas()
        painting = Painting(*canvas.size, chosen, css_colour(stored.background)[:3], rows, colours, thickness)
    yield result_of(painting, canvas.at(fitted(*canvas.size, options.size or max(canvas.size))))

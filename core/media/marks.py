"""What is drawn on the page's canvas, as the pictures that the tools take. Positions are in the input's pixels."""

from collections.abc import Sequence
from typing import Annotated, Literal

import cv2
import numpy as np
from pydantic import BaseModel, Field

from core.media.canvas import Size
from core.media.picture import Picture
from core.media.pixels import css_colour, paper_rgb, to_bytes
from core.media.strips import page_side, with_page_side
from core.system import cancellation
from core.system.arrays import Pixels

BLANK_SIZE = 720, 720
"""The canvas of a drawing that has no picture under it."""
_SMALLEST_SIDE, _FRACTION_BITS = 1280, 4

Layer = Literal["pen", "mask", "hints"]
_Coordinate = Annotated[float, Field(ge=-1e6, le=1e6)]


class Stroke(BaseModel):
    """One drag of a round brush. An eraser's takes away what its layers held before it."""

    layers: list[Layer] = Field(max_length=3)
    colour: str | None = Field(max_length=9)
    """None for the eraser."""
    width: float = Field(gt=0, le=10_000)
    points: list[tuple[_Coordinate, _Coordinate]] = Field(min_length=1, max_length=50_000)
    filled: bool = False
    """It is a selection: the area inside its points, by the even-odd rule."""


def drawing_size(picture: Picture) -> Size:
    """The picture's own, but enough for a small SVG's strokes to keep their shape."""
    small = picture.is_vector and page_side(picture.size) < _SMALLEST_SIDE
    return with_page_side(picture.size, _SMALLEST_SIDE) if small else picture.size


def layer_of(
    strokes: Sequence[Stroke], name: Layer, size: Size, zoom: float, under: Picture | None = None
) -> Pixels | None:
    """Straight RGBA, or None if nothing is on it. Only the pen's edges are smooth: hints must not blend."""
    own = [stroke for stroke in strokes if name in stroke.layers]
    if not own and under is None:
        return None
    pixels = np.zeros((size[1], size[0], 4), np.uint8) if under is None else under.pixels(size).copy()
    for stroke in own:
        cancellation.current().check()
        ink = (0, 0, 0, 0) if stroke.colour is None else (*to_bytes(css_colour(stroke.colour))[:3].tolist(), 255)
        points = (
            ((np.array([stroke.points[0], *stroke.points]) * zoom - 0.5) * 2**_FRACTION_BITS).round().astype(np.int32)
        )
        edge = cv2.LINE_AA if name == "pen" and stroke.colour else cv2.LINE_8
        if stroke.filled:
            area = np.zeros(pixels.shape[:2], np.uint8)
            cv2.fillPoly(area, [points], (1,), edge, _FRACTION_BITS)
            # OpenCV also draws the polygon's edges, and those that join its loops must not show.
            pixels[cv2.morphologyEx(area, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8)).view(bool)] = ink
        else:
            width = int(np.clip(round(stroke.width * zoom), 1, 10_000))
            cv2.polylines(pixels, [points], False, ink, width, edge, _FRACTION_BITS)
    shows = pixels[..., 3].any() and (name != "mask" or pixels[..., :3].any())
    return pixels if shows else None


def over_paper(layer: Pixels, picture: Picture | None) -> Pixels:
    """The pen's layer on the picture, or on blank paper, as RGB."""
    if picture is None:
        return paper_rgb(layer)
    page, drawn = picture.on_paper((layer.shape[1], layer.shape[0])).copy(), layer[..., 3] > 0
    alpha = layer[drawn, 3:] / np.float32(255)
    page[drawn] = (page[drawn] * (1 - alpha) + layer[drawn, :3] * alpha).round()
    return page

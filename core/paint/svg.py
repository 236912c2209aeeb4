"""A painting as SVG: each print of the brush is drawn once as vector layers, and each stroke is one `<use>` of it."""

from functools import lru_cache

import cv2
import numpy as np

from core.media.canvas import Canvas
from core.media.pixels import hex_colour
from core.paint.brushes import ACROSS, ALONG, Brush, Print
from core.paint.painting import Painting
from core.system.arrays import Bools
from core.vector.svg.write import SvgWriter

_ALPHA_LEVELS, _RELIEF_LEVELS = 5, 2


def write_svg(painting: Painting, canvas: Canvas) -> str:
    """The painting's markup."""
    writer, prints, (across, down) = SvgWriter(canvas), len(painting.brush.prints), canvas.stretch
    lines = [
        f'<rect id="background" {writer.extent} fill="{hex_colour(painting.background)}"/>',
        '<g id="strokes"'
        + f' fill-opacity="{painting.brush.opacity:g}"' * (not prints and painting.brush.opacity < 1)
        + ">",
    ]
    rows = zip(painting.strokes.tolist(), painting.hex_colours(), strict=True)
    for index, ((x, y, length, breadth, angle), colour) in enumerate(rows):
        place = f"translate({x * across:.6g} {y * down:.6g}) rotate({np.degrees(angle):.2f})"
        if prints:
            scale = f"scale({length / ALONG:.4g} {breadth / ACROSS:.4g})"
            lines.append(f'<use xlink:href="#print-{index % prints}" fill="{colour}" transform="{place} {scale}"/>')
        else:
            box = f'x="{-length / 2:.5g}" y="{-breadth / 2:.5g}" width="{length:.5g}" height="{breadth:.5g}"'
            lines.append(f'<rect {box} fill="{colour}" transform="{place}"/>')
    writer.definitions += _definitions(painting.brush)
    return writer.document([*lines, "</g>"])


@lru_cache(6)
def _definitions(brush: Brush) -> list[str]:
    return [
        f'<g id="print-{index}" fill-rule="evenodd">{_layers(mark, brush.opacity)}</g>'
        for index, mark in enumerate(brush.prints)
    ]


def _layers(mark: Print, opacity: float) -> str:
    """Contours of the print's alpha in the stroke's own colour, then of its relief in white and black."""
    layers, built = [], 0.0
    is_solid = np.abs(mark.alpha - 0.5).mean() > 0.42
    levels = (
        np.array([1.0])
        if is_solid
        else np.quantile(mark.alpha[mark.alpha > 0.1], np.linspace(0.08, 0.92, _ALPHA_LEVELS))
    )
    for level in np.unique(levels.round(2)):
        outline, step = _outline(mark.alpha * opacity > (built + level * opacity) / 2), level * opacity - built
        layers.append(f'<path d="{outline}" fill-opacity="{step / (1 - built):.3f}"/>')
        built += step
    for sign, colour in ((1, "#fff"), (-1, "#000")):
        relief = sign * mark.relief * mark.alpha * opacity
        if (relief > 0.01).any():
            step = np.quantile(relief[relief > 0.01], 0.85) / _RELIEF_LEVELS
            for level in range(_RELIEF_LEVELS):
                outline = _outline(relief > (level + 0.5) * step)
                layers.append(f'<path d="{outline}" fill="{colour}" fill-opacity="{step:.3f}"/>')
    return "".join(layers)


def _outline(inside: Bools) -> str:
    loops = cv2.findContours(inside.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    polygons = [cv2.approxPolyDP(loop, 1.8, closed=True)[:, 0] for loop in loops if cv2.contourArea(loop) > 60]
    centred = (polygon - (ALONG // 2, ACROSS // 2) for polygon in polygons if len(polygon) > 2)
    return "".join(f"M{' '.join(map(str, polygon.flat))}z" for polygon in centred)

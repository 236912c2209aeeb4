"""A painting as SVG: each stroke is one `<use>` of a print, which is drawn once for each shape that it takes."""

import itertools
from functools import lru_cache

import cv2
import numpy as np

from core.media.canvas import Canvas
from core.media.pixels import hex_colour
from core.paint import paper
from core.paint.brushes import Brush
from core.paint.painting import Painting
from core.paint.prints import ACROSS, ALONG
from core.system.arrays import Bools, Floats
from core.vector.svg.write import SvgWriter

_ALPHA_LEVELS, _RELIEF_LEVELS = 5, 2


def write_svg(painting: Painting, canvas: Canvas) -> str:
    """The painting's markup."""
    writer, brush, (across, down) = SvgWriter(canvas), painting.brush, canvas.stretch
    marks, background = painting.marks(), hex_colour(painting.background)
    drawings, drawing_of = np.unique(marks[:, [0, 2, 3]], axis=0, return_inverse=True)
    lines = [
        f'<rect id="background" {writer.extent} fill="{background}"/>',
        '<g id="strokes"' + f' fill-opacity="{brush.opacity:g}"' * (not brush.prints and brush.opacity < 1) + ">",
    ]
    rows = zip(
        painting.strokes.tolist(), painting.hex_colours(), painting.thickness, marks.tolist(), drawing_of, strict=True
    )
    for (x, y, length, breadth, angle, bend, _), colour, thickness, (_, mirrored, sag, _), drawing in rows:
        place, side = f"translate({x * across:.6g} {y * down:.6g}) rotate({np.degrees(angle):.2f})", 1 - 2 * mirrored
        if brush.prints:
            # The print's sag is rounded, and this shares the difference between its middle and its ends.
            place += f" translate(0 {(bend * length - side * sag * breadth) / 3:.3g})" * bool(bend)
            place += f" scale({length / ALONG:.4g} {side * breadth / ACROSS:.4g})"
            relief = f' fill-opacity="{thickness:g}"' * bool(thickness < 1)
            lines.append(f'<use xlink:href="#print-{drawing}" fill="{colour}"{relief} transform="{place}"/>')
        else:
            box = f'x="{-length / 2:.5g}" y="{-breadth / 2:.5g}" width="{length:.5g}" height="{breadth:.5g}"'
            lines.append(f'<rect {box} fill="{colour}" transform="{place}"/>')
    lines.append("</g>")
    for number, (index, sag, taper) in enumerate(drawings if brush.prints else ()):
        paths = (f'<path d="{_data(loops, sag, taper)}" {paint}/>' for loops, paint in _layers(brush, int(index)))
        writer.definitions.append(f'<g id="print-{number}" fill-rule="evenodd">{"".join(paths)}</g>')
    if brush.transparent:
        writer.definitions.append(_grain(paper.texel_size(painting.width, painting.height), background))
        lines.append(f'<rect id="paper" {writer.extent} fill="url(#grain)"/>')
    return writer.document(lines)


def _grain(texel: float, colour: str) -> str:
    side, step = paper.TILE, float(paper.tile().max()) / 3
    layers = (_data(_loops(paper.tile() > (level + 0.5) * step, 0.8, 4)) for level in range(3))
    paths = "".join(
        f'<path d="{data}" fill="{colour}" fill-rule="evenodd" fill-opacity="{step:.3f}"/>' for data in layers
    )
    box = f'width="{side}" height="{side}" patternUnits="userSpaceOnUse"'
    moved = f'<g transform="translate({side // 2} {side // 2})">{paths}</g>'
    return f'<pattern id="grain" {box} patternTransform="scale({texel:.5g})">{moved}</pattern>'


@lru_cache(32)
def _layers(brush: Brush, index: int) -> list[tuple[list[Floats], str]]:
    """Contours of the print's alpha in the stroke's own colour, then of its relief in white and black."""
    mark, opacity, layers, built = brush.prints[index], brush.opacity, [], 0.0
    is_solid = np.abs(mark.alpha - 0.5).mean() > 0.42
    levels = (
        np.array([1.0])
        if is_solid
        else np.quantile(mark.alpha[mark.alpha > 0.1], np.linspace(0.08, 0.92, _ALPHA_LEVELS))
    )
    for level in np.unique(levels.round(2)):
        loops, step = _loops(mark.alpha * opacity > (built + level * opacity) / 2), level * opacity - built
        layers.append((loops, f'fill-opacity="{step / (1 - built):.3f}"'))
        built += step
    for sign, colour in ((1, "#fff"), (-1, "#000")):
        relief = sign * (mark.relief * mark.alpha - mark.shadow) * opacity
        if (relief > 0.01).any():
            step = np.quantile(relief[relief > 0.01], 0.85) / _RELIEF_LEVELS
            # These layers inherit the stroke's fill-opacity, which so sets its thickness.
            paint = f'fill="{colour}" {"opacity" if brush.thick else "fill-opacity"}="{step:.3f}"'
            layers += [(_loops(relief > (level + 0.5) * step), paint) for level in range(_RELIEF_LEVELS)]
    return layers


def _loops(inside: Bools, tolerance: float = 1.8, least_area: float = 60) -> list[Floats]:
    """Outlines, about the middle."""
    loops = cv2.findContours(inside.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    polygons = [cv2.approxPolyDP(loop, tolerance, True)[:, 0] for loop in loops if cv2.contourArea(loop) > least_area]
    return [polygon - np.array(inside.shape[::-1]) / 2 for polygon in polygons if len(polygon) > 2]


def _data(loops: list[Floats], sag: float = 0, taper: float = 0) -> str:
    """Path data, bent and tapered. A long edge becomes the parabola that it is bent into."""
    if not loops:
        return ""
    starts, ends = np.concatenate(loops), np.concatenate([np.roll(loop, -1, 0) for loop in loops])
    x, y = np.moveaxis(np.stack([starts, (starts + ends) / 2, ends]), -1, 0)
    u = 2 * x / ALONG
    start, middle, end = np.stack([x, y * (1 - taper * (1 + u) ** 2 / 4) + sag * ACROSS * u * u], -1)
    bulge = 2 * middle - start - end
    start, end = start.round(), end.round()
    steps = np.hstack([(end - start) / 2 + bulge, end - start]).round().astype(int).tolist()
    curved = (np.abs(bulge).max(1) > 6).tolist()
    edges = [
        "q{} {} {} {}".format(*step) if bent else "l{} {}".format(*step[2:])
        for step, bent in zip(steps, curved, strict=True)
    ]
    bounds = itertools.pairwise(np.cumsum([0, *map(len, loops)]))
    return "".join(f"M{start[a, 0]:g} {start[a, 1]:g}{''.join(edges[a:b])}z" for a, b in bounds).replace(" -", "-")

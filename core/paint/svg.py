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
from core.vector.scene import Fill, Scene, Shape, polygon
from core.vector.svg.write import SvgPart, SvgWriter, use_of

_ALPHA_LEVELS, _RELIEF_LEVELS, _GRAIN_LEVELS, _THICKNESSES = 5, 2, 3, 3


def write_svg(painting: Painting, canvas: Canvas) -> str:
    """The painting's markup."""
    writer, brush, (across, down) = SvgWriter(canvas), painting.brush, canvas.stretch
    marks, depths = painting.marks(), np.round(painting.thickness * _THICKNESSES) / _THICKNESSES
    drawings, drawing_of = np.unique(np.column_stack([marks[:, [0, 2, 3]], depths]), axis=0, return_inverse=True)
    lines = [
        f'<rect id="background" {writer.extent} fill="{hex_colour(painting.background)}"/>',
        '<g id="strokes"' + f' fill-opacity="{brush.opacity:g}"' * (not brush.prints and brush.opacity < 1) + ">",
    ]
    rows = zip(painting.strokes.tolist(), painting.hex_colours(), marks.tolist(), drawing_of, strict=True)
    for (x, y, length, breadth, angle, bend, _), colour, (_, mirrored, sag, _), drawing in rows:
        place, side = f"translate({x * across:.6g} {y * down:.6g}) rotate({np.degrees(angle):.2f})", 1 - 2 * mirrored
        if brush.prints:
            # The print's sag is rounded, and this shares the difference between its middle and its ends.
            place += f" translate(0 {(bend * length - side * sag * breadth) / 3:.3g})" * bool(bend)
            place += f" scale({length / ALONG:.4g} {side * breadth / ACROSS:.4g})"
            lines.append(f'<use xlink:href="#print-{drawing}" fill="{colour}" transform="{place}"/>')
        else:
            box = f'x="{-length / 2:.5g}" y="{-breadth / 2:.5g}" width="{length:.5g}" height="{breadth:.5g}"'
            lines.append(f'<rect {box} fill="{colour}" transform="{place}"/>')
    lines.append("</g>")
    for number, (index, sag, taper, depth) in enumerate(drawings if brush.prints else ()):
        paths = (
            f'<path d="{_data(loops, sag, taper)}"'
            + (
                f' fill="{colour}" fill-opacity="{opacity * depth:.3f}"/>'
                if colour
                else f' fill-opacity="{opacity:.3f}"/>'
            )
            for loops, colour, opacity in _layers(brush, int(index))
        )
        writer.definitions.append(f'<g id="print-{number}" fill-rule="evenodd">{"".join(paths)}</g>')
    if brush.transparent:
        lines += ['<g id="paper">', _grain(writer, painting), "</g>"]
    return writer.document(lines)


def _grain(writer: SvgWriter, painting: Painting) -> str:
    """Contours of the paper's tile, as a pattern."""
    side, step = paper.TILE, float(paper.tile().max()) / _GRAIN_LEVELS
    fill = Fill(np.append(painting.background, step)[None])
    levels = (_loops(paper.tile() > (level + 0.5) * step, 0.8, 4) for level in range(_GRAIN_LEVELS))
    shapes = [Shape([polygon(loop + side / 2) for loop in loops], fill, "grain", even_odd=True) for loops in levels]
    writer.define_symbol("grain", "Paper grain", SvgPart(Scene.pack(side, side, shapes), side))
    scale = np.diag([*[paper.texel_size(painting.width, painting.height)] * 2, 1])
    return writer.tiled("sheet", [use_of("grain", (0, 0, side, side))], (side, side), scale)


@lru_cache(32)
def _layers(brush: Brush, index: int) -> list[tuple[list[Floats], str, float]]:
    """Contours, each with its colour and opacity: the print's alpha in no colour, then its relief."""
    mark, opacity, layers, built = brush.prints[index], brush.opacity, [], 0.0
    is_solid = np.abs(mark.alpha - 0.5).mean() > 0.42
    levels = (
        np.array([1.0])
        if is_solid
        else np.quantile(mark.alpha[mark.alpha > 0.1], np.linspace(0.08, 0.92, _ALPHA_LEVELS))
    )
    for level in np.unique(levels.round(2)):
        loops, step = _loops(mark.alpha * opacity > (built + level * opacity) / 2), level * opacity - built
        layers.append((loops, "", step / (1 - built)))
        built += step
    for sign, colour in ((1, "#fff"), (-1, "#000")):
        relief = sign * (mark.relief * mark.alpha - mark.shadow) * opacity
        if (relief > 0.01).any():
            step = np.quantile(relief[relief > 0.01], 0.85) / _RELIEF_LEVELS
            layers += [(_loops(relief > (level + 0.5) * step), colour, step) for level in range(_RELIEF_LEVELS)]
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

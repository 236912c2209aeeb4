"""The drawing, filled, as SVG: one shape for each panel, under the designer's own lines as strokes."""

import base64
from collections import defaultdict
from collections.abc import Sequence

import cv2
import numpy as np

from core.garment import dye
from core.garment.cut import Cut
from core.garment.frame import FILL, Line
from core.garment.photo import Cloth
from core.media import encode
from core.media.picture import Picture
from core.media.pixels import hex_colour, straight
from core.system.arrays import Bools, Floats, Pixels
from core.vector.inks import outlines
from core.vector.inks.arcs import with_true_arcs
from core.vector.inks.centerline import broad_parts, strokes_of
from core.vector.inks.chains import OUTSIDE, find_chains, thinned
from core.vector.inks.export import open_path
from core.vector.inks.polish import polished
from core.vector.inks.segments import fit_chains
from core.vector.inks.symmetry import edges_of
from core.vector.scene import Fill, Scene, Shape, contour_of
from core.vector.svg.write import SvgWriter, matrix_text, path_data

_NO_CLOTH, _TOLERANCE, _INK = 253, 0.4, "#1c1917"
_LAYERS = {Line.FOLD: "folds", Line.STITCH: "stitches", Line.SEAM: "seams", Line.CORD: "cords"}


def drawn(cut: Cut) -> Bools:
    """The ink that belongs to the garment."""
    return cut.reading.marks(Line.CORD) | cut.reading.marks(*_LAYERS, Line.BUTTON, Line.ZIP) & cut.mask


def panel_outlines(cut: Cut) -> dict[int, str]:
    """Path data. Neighbours share their edges."""
    return _outlines(np.where(cut.cloth, cut.labels, np.uint8(_NO_CLOTH)), 3)


def _outlines(labels: Pixels, spacing: int) -> dict[int, str]:
    chains = thinned(find_chains(labels, 1), 1, spacing)
    tolerances = np.full(len(chains.sides), _TOLERANCE)
    loops = outlines.loops_by_ink(
        edges_of(with_true_arcs(polished(fit_chains(chains, tolerances), None, tolerances, 0), tolerances))
    )
    contours = {
        n: [contour_of(run) for shape in outlines.cut_shapes(own) for run in shape]
        for n, own in loops.items()
        if n not in (OUTSIDE, _NO_CLOTH)
    }
    shapes = {n: Shape(own, Fill(np.ones((1, 4))), "") for n, own in sorted(contours.items()) if own}
    return dict(zip(shapes, path_data(Scene.pack(1, 1, list(shapes.values())), 1), strict=True))


def line_elements(cut: Cut) -> dict[str, list[str]]:
    """By layer. Each stroke has the width and the grey that it was drawn with."""
    darkness, layers = cut.view.darkness / cut.view.pen, defaultdict[str, list[str]](list)
    own = drawn(cut) & ~cut.reading.marks(Line.BUTTON)
    firm = own & (darkness > 0.5)
    faint = own & (cv2.dilate((darkness > 0.5).view(np.uint8), np.ones((5, 5))) == 0)
    # Where lines run together, as in a zip, they have no middles to follow.
    solid = firm & (cut.reading.marks(Line.ZIP) | broad_parts(firm))
    for ink in (each for each in (faint, firm & ~solid) if each.any()):
        grey = min(1, float(np.quantile(darkness[ink], 0.8)))
        coverage = 255 * (darkness / grey).clip(0, 1) * cv2.dilate(ink.view(np.uint8), None)
        opacity = f' stroke-opacity="{grey:.1f}"' * (ink is faint)
        for stroke in strokes_of(ink, coverage):
            middles = stroke.curves @ (1 / 8, 3 / 8, 3 / 8, 1 / 8)
            kinds = cut.reading.lines[*np.array([middles.imag, middles.real], int).clip(0, len(ink) - 1)]
            layers[_LAYERS.get(Line(int(np.bincount(kinds).argmax())), "seams")].append(
                f'<path d="{open_path(stroke.curves, 1)}" stroke-width="{stroke.width:.2g}"{opacity}/>'
            )
    circles = [
        f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{0.85 * r:.1f}" stroke-width="{0.3 * r:.1f}"/>'
        for x, y, r in cut.buttons
    ]
    if solid.any():
        shapes = _outlines(np.where(solid, 0, _NO_CLOTH).astype(np.uint8), 1).values()
        layers["solids"] = [f'<path d="{data}" fill="{_INK}" stroke="none"/>' for data in shapes]
    return dict(layers) | ({"buttons": circles} if circles else {})


def view_svg(
    writer: SvgWriter, cut: Cut, cloth: Cloth, colour: Floats, panels: dict[int, str], lines: dict[str, list[str]]
) -> list[str]:
    """One view, in the pixels of its square."""
    swatches = {
        id(fabric): _swatch(writer, fabric, FILL * len(cut.mask) / 2 * cloth.scale)
        for fabric in (cloth.fabric, cloth.contrast)
        if fabric
    }
    body = []
    for number, data in panels.items():
        panel, fill = cut.panels[number], hex_colour(cloth.marked.get(number, colour))
        if fabric := cloth.contrast if number in cloth.marked else cloth.fabric:
            turn = 1 / panel.turn[-2] * abs(panel.turn[-2])
            origin = (panel.centre - turn * panel.turn[-1]) * len(cut.mask)
            place = matrix_text(np.array([[turn.real, -turn.imag, origin.real], [turn.imag, turn.real, origin.imag]]))
            (image, size), name = swatches[id(fabric)], writer.unique("print")
            writer.definitions.append(
                f'<pattern id="{name}" {size} patternUnits="userSpaceOnUse" patternTransform="{place}">'
                f'<rect {size} fill="{fill}"/><use xlink:href="#{image}"/></pattern>'
            )
            fill = f"url(#{name})"
        body.append(f'<path id="{writer.unique(panel.piece.name.lower())}" d="{data}" fill="{fill}"/>')
    pen = f' fill="none" stroke="{_INK}" stroke-linecap="round" stroke-linejoin="round"'
    return writer.layer("panels", body) + [line for name, own in lines.items() for line in writer.layer(name, own, pen)]


def _swatch(writer: SvgWriter, fabric: Picture, longer_side: float) -> Sequence[str]:
    tile, name = dye.swatch_of(fabric, 2 * longer_side), writer.unique("swatch")
    width, height = max(1, tile.shape[1] // 2), max(1, tile.shape[0] // 2)
    # A little larger than its cell, so that no hairline shows between the repeats.
    box = f'x="-.5" y="-.5" width="{width + 1}" height="{height + 1}"'
    data = base64.b64encode(encode.png(straight(tile))).decode()
    writer.definitions.append(
        f'<image id="{name}" {box} preserveAspectRatio="none" xlink:href="data:image/png;base64,{data}"/>'
    )
    return name, f'width="{width}" height="{height}"'

"""A design at the size that was asked for, and its inks on plates."""

import itertools
from dataclasses import replace
from operator import attrgetter

import numpy as np

from core.errors import OptionError
from core.ink_options import MOST_INKS
from core.media import limits
from core.media.canvas import PER_INCH, Canvas
from core.pattern.motif import affine
from core.pattern.output.design import Design, plates_of
from core.pattern.spec import PatternOptions
from core.system.arrays import Floats
from core.vector.inks.art import Art, Layer
from core.vector.scene import FLAT, Fill, Shape, polygon
from core.vector.svg.write import SvgPart

_PRINT_DPI, _MOST_PIXELS_UNASKED = 300, 36e6


def laid_out(design: Design, options: PatternOptions) -> Design:
    """On the `area`, at the `width` and the `dpi`."""
    canvas, tile, (extent, unit) = design.canvas, design.tile, options.extent
    if tile is None and options.area != "picture":
        raise OptionError("area", "no repeat was found to fill it with; mark one with the tile option")
    sides = np.array(canvas.size) if tile is None else np.linalg.norm(tile.sides, axis=0)
    # The design's own pixels an inch.
    density = (
        sides[0] * PER_INCH[options.paper[1]] / options.paper[0] if options.paper else canvas.dpi and canvas.dpi[0]
    )
    if not density and (unit or options.dpi):
        raise OptionError("width", "the picture has no size on paper, so give the tile's, such as 20cm")
    size = sides if options.area == "tile" else np.array(extent or canvas.size, float)
    size = size * density / PER_INCH[unit] if unit and density else size
    scale = 1.0
    if density and (options.dpi or options.paper or unit) and (unit or not extent):
        usual = min(max(_PRINT_DPI, density), density * np.sqrt(_MOST_PIXELS_UNASKED / size.prod()))
        scale = (options.dpi or usual) / density
    width, height = np.rint(scale * size).clip(1).astype(int).tolist()
    limits.check_pixels(width, height)
    if options.area == "picture" and not (options.paper or options.dpi):
        return design
    paper_unit = unit or (options.paper[1] if options.paper else canvas.unit)
    paper = tuple((size / density * PER_INCH[paper_unit]).tolist()) if density else None
    canvas = Canvas(width, height, paper, paper_unit, canvas.nominal and not (options.paper or unit or options.dpi))
    if options.area == "tile":
        return replace(design.tile_alone(scale), canvas=canvas)
    if tile is None or not extent:
        return design.moved(affine(np.diag(np.divide(canvas.size, size))), canvas)
    return design.moved(affine(scale * np.eye(2), -scale * tile.matrix[:2, 2]), canvas, fills=True)


def printed(design: Design) -> Art:
    """Every copy written out, with a layer for each run of one ink."""
    shapes, size = list[Shape](), design.canvas.size
    for motif, run in itertools.groupby(design.copies, attrgetter("motif")):
        matrices = [copy.matrix @ motif.from_own for copy in run]
        for plate in plates_of(motif, design.artwork[motif]).values():
            if not isinstance(plate, SvgPart):
                raise OptionError("separations", f"{motif.id} is made of pixels, and has no inks; give it as an SVG")
            box = np.add(motif.box, np.multiply(motif.bleed, (-1, -1, 2, 2)))
            own = affine(np.diag(box[2:] / (plate.scene.width, plate.scene.height)), box[:2])
            drawn = plate.scene.shapes()
            shapes += [_placed(shape, matrix @ own) for matrix in matrices for shape in drawn]
    if design.residual is not None:
        rest = design.residual.scene.shapes()
        shapes = shapes + rest if design.residual_on_top else rest + shapes
    if design.background is not None:
        frame = polygon(np.array([(0.0, 0), (1, 0), (1, 1), (0, 1)]) * size)
        shapes.insert(0, Shape([frame], Fill(np.append(design.background, 1)[None]), ""))
    runs = itertools.groupby(shapes, lambda shape: tuple(shape.fill.colours[0].tolist()))
    art = Art(size, [Layer("", np.array(colour), list(run)) for colour, run in runs])
    if len(art.inks()) > MOST_INKS or any(shape.fill.kind != FLAT for shape in shapes):
        raise OptionError("separations", "the design has shading, which no plate can print; give a number of colors")
    return art


def _placed(shape: Shape, matrix: Floats) -> Shape:
    return replace(shape, contours=[contour @ matrix[:2, :2].T + matrix[:2, 2] for contour in shape.contours])

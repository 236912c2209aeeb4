"""Takes up Limner's own pattern SVG and JSON as the design that they hold, with no search."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np
from lxml import etree
from pydantic import BaseModel, Field, FiniteFloat, ValidationError

from core.errors import LimnerError, about
from core.media import limits
from core.media.canvas import Canvas, StoredSize
from core.media.file import File
from core.media.pixels import css_colour
from core.media.svg.document import SvgDocument
from core.media.svg.values import SVG
from core.pattern.fitting.layout import Pose
from core.pattern.motif import Motif, library
from core.pattern.output.artwork import artwork_of, found_motif
from core.pattern.output.design import Artwork, Design, Symmetry, Tile
from core.vector.scene import FLAT, Scene, Shape
from core.vector.svg.copies import matrix_of, size_of
from core.vector.svg.outline import transform_of
from core.vector.svg.write import FINE, SvgPart
from core.vector.symbols import Copy, Placement, Symbol, placements
from core.vector.vectorize import read_parts


def design_in_svg(document: SvgDocument) -> Design | None:
    """None unless it is a ground, copies of symbols, and other paths all below or all above them."""
    if not document.own or document.root.find(".//{*}symbol") is None:
        return None
    # The tile's copies are read as if they lay on top of the picture.
    root = copy.deepcopy(document.root)
    pattern, fill = root.find(".//{*}pattern"), root.xpath("//*[starts-with(@fill, 'url(#tile')]")
    in_tile = 0 if pattern is None else len(pattern)
    for rectangle in fill:
        rectangle.getparent().remove(rectangle)
    if pattern is not None:
        etree.SubElement(root, f"{{{SVG}}}g", transform=pattern.get("patternTransform", "")).extend(list(pattern))
    parts = read_parts(replace(document, root=root), document.size)
    shapes = [part for part in parts if isinstance(part, Shape)]
    placed = list(placements(Scene.pack(*document.size, shapes)))
    if len(shapes) < len(parts) or len(placed) < max(1, in_tile) or any(each.copy.clip for each in placed):
        return None
    drawn, tiled = placed[: len(placed) - in_tile], placed[len(placed) - in_tile :]
    shapes = shapes[: tiled[0].paths.start] if tiled else shapes
    ground = shapes[0].fill.colours[0, :3] if shapes and _is_ground(shapes[0], document.size) else None
    first, last = (drawn[0].paths.start, drawn[-1].paths.stop) if drawn else (int(ground is not None),) * 2
    below, above = shapes[ground is not None : first], shapes[last:]
    if (below and above) or last - first > sum(len(each.paths) for each in drawn):
        return None
    motifs, artwork = _motifs(placed)

    def poses(some: Sequence[Placement]) -> tuple[Pose, ...]:
        own = ((motifs[each.copy.symbol], each.transform) for each in some if each.copy.symbol in motifs)
        return tuple(Pose(motif, transform @ np.linalg.inv(motif.from_own)) for motif, transform in own)

    residual = SvgPart(Scene.pack(*document.size, below or above), FINE) if below or above else None
    design = Design(document.canvas, ground, poses(drawn), artwork, residual, bool(above))
    if pattern is None:
        return design
    matrix = np.diag([*1 / np.array(document.canvas.stretch), 1]) @ matrix_of(transform_of(pattern, "patternTransform"))
    tile = Tile(matrix, size_of(pattern), poses(tiled), bool(fill))
    if not (np.isfinite(tile.sides).all() and abs(np.linalg.det(tile.sides)) > 1):
        return None
    return replace(design, tile=tile, copies=tile.spread(document.size) if fill else design.copies)


def _is_ground(shape: Shape, size: tuple[int, int]) -> bool:
    corners = np.concatenate(shape.contours)[:, 0]
    fills = len(corners) == 4 and np.abs(np.sort(corners, axis=0) - [(0, 0), (0, 0), size, size]).max() < 0.01
    return bool(fills and shape.fill.kind == FLAT and shape.fill.colours[0, 3] == 1)


def _motifs(placed: Sequence[Placement]) -> tuple[dict[Symbol, Motif], dict[Motif, Artwork]]:
    """By each one's first symbol. A found motif that bleeds has a symbol for each ink."""
    plates: dict[str | Symbol, dict[Symbol, Copy]] = {}
    for each in placed:
        symbol = each.copy.symbol
        bleeds = symbol.title.startswith("found-") and each.copy.viewport[0] < 0
        plates.setdefault(symbol.title if bleeds else symbol, {})[symbol] = each.copy
    motifs, artwork = {}, {}
    for key, copies in plates.items():
        symbol, (x, y, width, height) = next(iter(copies)), next(iter(copies.values())).viewport
        shapes = [shape for each in copies if isinstance(each.art, Scene) for shape in each.art.shapes()]
        art = SvgPart(Scene.pack(*symbol.size, shapes), FINE) if isinstance(symbol.art, Scene) else symbol.art
        bleed = round(-x) if isinstance(key, str) else 0
        motif = found_motif(symbol.title, art, (x + bleed, y + bleed, width - 2 * bleed, height - 2 * bleed))
        motifs[symbol] = motif = replace(motif, bleed=bleed)
        artwork[motif] = art
    return motifs, artwork


class _Instance(BaseModel):
    motif: str
    matrix: list[FiniteFloat] = Field(min_length=6, max_length=6)
    inks: dict[str, str] = Field({}, max_length=64)


class _Stored(StoredSize):
    background: str | None
    instances: list[_Instance] = Field(max_length=limits.SVG_ELEMENTS)
    lattice: tuple[tuple[FiniteFloat, FiniteFloat], tuple[FiniteFloat, FiniteFloat]] | None


def _in_inks(motif: Motif, changes: Sequence[tuple[str, str]]) -> Motif:
    old, new = np.reshape([[css_colour(ink)[:3] for ink in pair] for pair in changes], (-1, 2, 3)).swapaxes(0, 1)
    return replace(motif, inks=(old, new), memory={}) if changes else motif


def design_in_json(file: File, given: Sequence[Motif]) -> Design:
    """The JSON holds no artwork, so each motif must be given or built in."""
    with about(file.name):
        try:
            stored = _Stored.model_validate_json(file.read())
        except ValidationError as error:
            raise LimnerError(f"the pattern is damaged at {'.'.join(map(str, error.errors()[0]['loc']))}") from None
        known = {motif.id: motif for motif in (*library(), *given)}
        if missing := next((each.motif for each in stored.instances if each.motif not in known), None):
            raise LimnerError(f"it holds no artwork for {missing[:60]}; give that among the motifs, or open the SVG")
        ground = None if stored.background is None else css_colour(stored.background)[:3]
        colourway = cache(lambda name, inks: _in_inks(known[name], inks))
        motifs = [colourway(each.motif, tuple(each.inks.items())) for each in stored.instances]
        canvas: Canvas = stored.canvas()
    matrices = [np.vstack([np.reshape(each.matrix, (3, 2)).T, (0, 0, 1)]) for each in stored.instances]
    poses = tuple(Pose(m, matrix @ np.linalg.inv(m.from_own)) for m, matrix in zip(motifs, matrices, strict=True))
    design = Design(canvas, ground, poses, symmetry=Symmetry(np.reshape(stored.lattice or (), (-1, 2)).T))
    return replace(design, artwork={motif: artwork_of(motif, design.largest(motif)) for motif in design.counts()})

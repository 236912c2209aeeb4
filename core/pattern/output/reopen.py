"""Takes up Limner's own pattern SVG and JSON as the design that they hold, with no search."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from PIL import Image
from pydantic import BaseModel, Field, FiniteFloat, ValidationError

from core.errors import LimnerError, about
from core.media import limits
from core.media.canvas import Canvas, StoredSize
from core.media.file import File
from core.media.picture import Picture
from core.media.pixels import css_colour
from core.media.svg.document import SvgDocument
from core.pattern.fitting.layout import Pose
from core.pattern.motif import Motif, affine, library
from core.pattern.output.artwork import artwork_of
from core.pattern.output.design import Artwork, Design
from core.pattern.output.diagnostics import thumbnail
from core.vector.scene import FLAT, Scene, Shape
from core.vector.svg.write import FINE, SvgPart
from core.vector.symbols import Copy, Symbol, placements
from core.vector.vectorize import read_parts


def design_in_svg(document: SvgDocument) -> Design | None:
    """None unless it is a ground, copies of symbols, and other paths all below or all above them."""
    if not document.own or document.root.find(".//{*}symbol") is None:
        return None
    parts = read_parts(document, document.size)
    shapes = [part for part in parts if isinstance(part, Shape)]
    placed = list(placements(Scene.pack(*document.size, shapes)))
    if len(shapes) < len(parts) or not placed or any(each.copy.clip for each in placed):
        return None
    below, above = shapes[: placed[0].paths.start], shapes[placed[-1].paths.stop :]
    ground = below.pop(0).fill.colours[0, :3] if below and _is_ground(below[0], document.size) else None
    if (below and above) or placed[-1].paths.stop - placed[0].paths.start > sum(len(each.paths) for each in placed):
        return None
    motifs: dict[Symbol, Motif] = {}
    poses = []
    for each in placed:
        motif = motifs.get(each.copy.symbol) or motifs.setdefault(each.copy.symbol, _motif(each.copy))
        poses.append(Pose(motif, each.transform @ affine(np.eye(2), each.copy.corner) @ np.linalg.inv(motif.from_own)))
    tile = None
    if placed[0].copy.tiling is not None:
        tile = Pose(poses[0].motif, placed[0].transform @ np.linalg.inv(poses[0].motif.from_own))
    residual = SvgPart(Scene.pack(*document.size, below or above), FINE) if below or above else None
    artwork = {motif: _artwork(symbol) for symbol, motif in motifs.items()}
    return Design(document.canvas, ground, tuple(poses), artwork, residual, bool(above), None, tile)


def _is_ground(shape: Shape, size: tuple[int, int]) -> bool:
    corners = np.concatenate(shape.contours)[:, 0]
    fills = len(corners) == 4 and np.abs(np.sort(corners, axis=0) - [(0, 0), (0, 0), size, size]).max() < 0.01
    return bool(fills and shape.fill.kind == FLAT and shape.fill.colours[0, 3] == 1)


def _artwork(symbol: Symbol) -> Artwork:
    return SvgPart(symbol.art, FINE) if isinstance(symbol.art, Scene) else symbol.art


def _motif(copy: Copy) -> Motif:
    picture = Picture(copy.symbol.title, Image.fromarray(thumbnail(_artwork(copy.symbol))))
    if copy.tiling is None:
        return Motif(copy.symbol.title, picture, copy.viewport)
    return Motif(copy.symbol.title, picture, (0, 0, *copy.tiling.cell), bleed=round(-copy.viewport[0]))


class _Instance(BaseModel):
    motif: str
    matrix: list[FiniteFloat] = Field(min_length=6, max_length=6)


class _Stored(StoredSize):
    background: str | None
    instances: list[_Instance] = Field(max_length=limits.SVG_ELEMENTS)
    lattice: tuple[tuple[FiniteFloat, FiniteFloat], tuple[FiniteFloat, FiniteFloat]] | None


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
        canvas: Canvas = stored.canvas()
    matrices = [np.vstack([np.reshape(each.matrix, (3, 2)).T, (0, 0, 1)]) for each in stored.instances]
    motifs = [known[each.motif] for each in stored.instances]
    poses = tuple(Pose(m, matrix @ np.linalg.inv(m.from_own)) for m, matrix in zip(motifs, matrices, strict=True))
    design = Design(canvas, ground, poses, lattice=None if stored.lattice is None else np.transpose(stored.lattice))
    return replace(design, artwork={motif: artwork_of(motif, design.largest(motif)) for motif in design.counts()})

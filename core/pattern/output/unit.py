"""Draws a repeat: its smallest unit once, in its own inks, with each shape that stands alone as a motif."""

import contextlib
import itertools
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
import pathops
from scipy.spatial.distance import pdist

from core.media.canvas import Canvas
from core.media.pixels import straight
from core.pattern.fitting.layout import Pose, commonest
from core.pattern.motif import Motif, affine
from core.pattern.output.artwork import found_motif
from core.pattern.output.design import Artwork, Design, Symmetry, Tile
from core.pattern.output.inks import inks_of, mended, sharpened
from core.pattern.repeat.compare import mapped
from core.pattern.repeat.find import Repeat
from core.pattern.repeat.fuse import fused
from core.pattern.repeat.group import Group, box_of, corners_of, shared
from core.pattern.repeat.sheet import Window
from core.system.arrays import Floats, Ints
from core.vector.inks.plates import Plates
from core.vector.inks.trace import trace_in_inks, trace_inks
from core.vector.scene import Scene, Shape
from core.vector.svg import outline
from core.vector.svg.write import SvgPart

_MOST_TRACED = 1_000_000
_MARGIN, _FINEST = 7, 2 / 3
_MOST_MOTIFS = 16
_ALIKE = 0.12


def design_of_repeat(repeat: Repeat, colours: int | Floats | None) -> Design:
    """In the pixels of the picture that was searched."""
    group, unit = repeat.group, repeat.unit()
    # Where two copies overlap, an edge is drawn twice and looks a little bolder. Clean art would show that.
    bleed = 1 if repeat.rigid else max(2, round(0.004 * np.ptp(unit, axis=0).max()))
    window = Window.around(
        box_of(unit, bleed + _MARGIN + _reach_of_motifs(repeat)), _MOST_TRACED, 1 if repeat.rigid else _FINEST
    )
    image = fused(repeat, window)
    plates = _traced(image, colours, repeat.rigid)
    counts = np.bincount(plates.cells[::2, ::2].ravel(), minlength=len(plates.inks))
    ground = int(np.argmax(counts + counts.sum() * (counts > 0) * (plates.inks[:, 3] == 0)))
    scene = plates.art(stacked=True, ground=ground).scene()
    scene = scene.scaled(window.step, window.step).moved(window.origin[0], window.origin[1], 1, 1)
    is_solid = bool((plates.inks[counts > 0, 3] == 1).all()) and ground not in plates.shadings
    rest, islands = _parted(scene.shapes()[is_solid:], plates, ground, window, repeat)

    drawn: list[tuple[Motif, Floats, Artwork, Floats, Floats | None]] = []
    bleed *= bool(np.isin(plates.inks[:, 3], (0, 1)).all())
    if rest := _clipped(rest, unit, 0.6 * bleed):
        drawn.append((*_motif(1, rest, unit, bleed), unit, None))
    for shapes, middle in islands:
        points = box_of(np.concatenate([contour.reshape(-1, 2) for shape in shapes for contour in shape.contours]), 0.5)
        # Another motif that is swapped in may fill the whole square.
        reach = box_of(points.mean(0)[None], np.ptp(points, axis=0).max() / 2)
        drawn.append((*_motif(len(drawn) + 1, shapes, points, 0), reach, middle))
    origin, sides = repeat.cell()
    cell = corners_of(origin, sides)
    copies = [
        Pose(motif, move @ placed)
        for motif, placed, _, reach, middle in drawn
        for move in _distinct(group, reach, cell, middle)
    ]
    tile = Tile.at(origin, sides, copies, fills=group.shifts.shape[1] == 2)
    canvas, artwork = Canvas(*repeat.sheet.size), {motif: art for motif, _, art, *_ in drawn}
    background = plates.inks[ground, :3] if is_solid else None
    found = Symmetry(group.shifts, *group.symmetry(), repeat.sheet.in_picture(cell))
    return Design(canvas, background, tile.spread(canvas.size), artwork, tile=tile, symmetry=found)


def _traced(image: Floats, colours: int | Floats | None, rigid: bool) -> Plates:
    pixels = straight(image if rigid else mended(image))
    own = trace_inks(pixels, pixel_art=False) if colours is None and rigid else None
    if own is not None and (own.shadings or pdist(own.inks).min(initial=1) > _ALIKE):
        return own
    colours = inks_of(pixels) if colours is None else colours
    # Two inks that are nearly alike may be one, and the ringing of a picture that was enlarged.
    if own is not None and len(own.inks) <= np.size(colours) // 4:
        return own
    return trace_in_inks(
        pixels if rigid else sharpened(pixels, colours if isinstance(colours, int) else len(colours)), colours
    )


def _reach_of_motifs(repeat: Repeat) -> float:
    """How far past the unit a shape that stands alone on the ground may reach."""
    window = Window.around(repeat.frame, 512**2)
    pixels = repeat.sheet.read(window.matrix, window.size)[0]
    colours = pixels[..., :3] + 2 * (1 - pixels[..., 3:])
    ground = 2 if (pixels[..., 3] < 0.01).mean() > 0.05 else commonest(colours.reshape(-1, 3))
    figure = np.abs(colours - ground).max(-1) > (0.03 if repeat.rigid else 0.12)
    _, _, stats, _ = cv2.connectedComponentsWithStats(cv2.dilate(figure.view(np.uint8), None))
    sides, areas = stats[1:, 2:4].max(1) * window.step, stats[1:, 4]
    inside = colours[cv2.erode(figure.view(np.uint8), None).view(bool)]
    if not repeat.group.shifts.size and len(sides) == 1 and len(inside) and inside.std(0).max() > 0.1:
        return 0  # A medallion is the design itself, and not a motif in it.
    cell = np.abs(repeat.cell()[1]).max()
    alone = (sides < 1.3 * cell) & (sides < 0.8 * window.step * max(window.size))
    return float(sides[alone].max() / 2) if areas[alone].sum() > (0.05 if repeat.rigid else 0.7) * areas.sum() else 0


def _parted(
    shapes: list[Shape], plates: Plates, ground: int, window: Window, repeat: Repeat
) -> tuple[list[Shape], list[tuple[list[Shape], Floats]]]:
    """The shapes that run on across the design, and each motif's with its centroid. Copies of motifs are left out."""
    figure = (plates.cells != ground).view(np.uint8)
    count, pieces, stats, middles = cv2.connectedComponentsWithStats(figure)
    to_design = window.matrix @ affine(np.eye(2) * window.size[1] / len(figure))
    inner = np.setdiff1d(np.arange(1, count), np.concatenate([pieces[[0, -1]].ravel(), pieces[:, [0, -1]].ravel()]))
    if not shapes or (not repeat.rigid and stats[inner, 4].sum() < 0.2 * figure.sum()):
        return shapes, []
    owners = _nearest_pieces(pieces, [mapped(np.linalg.inv(to_design), shape.contours[0][:, 0]) for shape in shapes])
    outline_ = corners_of(window.origin, np.diag(window.size) * window.step)
    moves = np.linalg.inv(to_design) @ np.array(repeat.group.reaching(outline_, outline_)) @ to_design
    kept, copies = list[int](), set[int]()
    for piece in sorted(inner, key=lambda n: np.linalg.norm(middles[n] / figure.shape[::-1] - 0.5)):
        if piece not in copies and piece in owners:
            kept.append(piece)
            copies |= _copies_of(piece, pieces, stats[piece], moves)
        if len(kept) > _MOST_MOTIFS:
            return shapes, []
    kept.sort(key=lambda piece: -stats[piece, 4])
    groups = [(list(itertools.compress(shapes, owners == n)), mapped(to_design, middles[n] + 0.5)) for n in kept]
    return list(itertools.compress(shapes, ~np.isin(owners, list(copies)))), groups


def _nearest_pieces(pieces: Ints, outlines: Sequence[Floats]) -> Ints:
    """The piece that each outline runs along."""
    around, last = np.mgrid[-2:3, -2:3].reshape(2, -1).T, np.array(pieces.shape[::-1]) - 1
    places = ((points[:12, None].astype(int) + around).clip(0, last).reshape(-1, 2) for points in outlines)
    return np.array([np.append(0.5, np.bincount(pieces[each[:, 1], each[:, 0]])[1:]).argmax() for each in places])


def _copies_of(piece: int, pieces: Ints, stats: Ints, moves: Floats) -> set[int]:
    """Itself, and every piece that lies mostly on a copy of it."""
    left, top, width, height, _ = stats
    own = np.argwhere(pieces[top : top + height, left : left + width] == piece)[:, ::-1] + (left + 0.5, top + 0.5)
    stride = 1 + len(own) // 4000
    places = np.floor(np.einsum("mij,nj->mni", moves[:, :2, :2], own[::stride]) + moves[:, None, :2, 2]).astype(int)
    places = places[((places >= 0) & (places < pieces.shape[::-1])).all(-1)]
    hits = np.bincount(pieces[places[:, 1], places[:, 0]])
    return {int(n) for n in np.flatnonzero(hits) if n and stride * hits[n] > 0.4 * np.count_nonzero(pieces == n)}


def _clipped(shapes: Sequence[Shape], corners: Floats, bleed: float) -> list[Shape]:
    """To a convex polygon, grown by the bleed."""
    # Skia gives up on some near tangents, which a slightly smaller window does not have.
    windows = [_grown(corners, bleed - 0.03 * attempt) for attempt in range(4)]

    def clip(shape: Shape) -> Shape:
        for window in windows:
            with contextlib.suppress(outline.UnsupportedError):
                return outline.shape_of(
                    outline.combined(outline.path_of(shape), window, pathops.PathOp.INTERSECTION),
                    shape.fill,
                    shape.layer,
                )
        return shape

    normals = np.roll(corners, -1, 0) - corners
    normals = normals[:, ::-1] * (1, -1) / np.linalg.norm(normals, axis=1, keepdims=True)
    normals *= np.sign(((corners - corners.mean(0)) * normals).sum(1, keepdims=True))
    parts = []
    for shape in shapes:
        beyond = np.concatenate(shape.contours).reshape(-1, 2) @ normals.T - (corners * normals).sum(1) > bleed
        parts += [] if beyond.all(0).any() else [clip(shape) if beyond.any() else shape]
    return [part for part in parts if part.contours]


def _grown(corners: Floats, bleed: float) -> pathops.Path:
    spokes = bleed * np.array([(1, 1), (1, -1), (-1, 1), (-1, -1)])
    hull = cv2.convexHull((corners[:, None] + spokes).reshape(-1, 2).astype(np.float32))[:, 0]
    path = pathops.Path()
    path.moveTo(*hull[0])
    for corner in hull[1:]:
        path.lineTo(*corner)
    path.close()
    return path


def _motif(number: int, shapes: Sequence[Shape], corners: Floats, bleed: int) -> tuple[Motif, Floats, Artwork]:
    """With the matrix that puts it where it was drawn."""
    origin = corners.min(0)
    width, height = np.ceil(corners.max(0) - origin - 1e-3).astype(int).tolist()
    scene = Scene.pack(1, 1, shapes).moved(bleed - origin[0], bleed - origin[1], width + 2 * bleed, height + 2 * bleed)
    art = SvgPart(scene, resolution=(20 if max(width, height) < 100 else 8) * max(width, height))
    motif = replace(found_motif(f"found-{number}", art, (0, 0, width, height)), bleed=bleed)
    return motif, affine(np.eye(2), origin) @ np.linalg.inv(motif.from_own), art


def _distinct(group: Group, reach: Floats, cell: Floats, middle: Floats | None) -> list[Floats]:
    """The moves that bring a motif into the cell. One whose `middle` stays in place is itself symmetric."""
    moves: list[Floats] = []
    for move in (move for move in group.reaching(reach, cell) if shared(mapped(move, reach), cell)[0] > 0.05):
        if middle is None or all(np.linalg.norm(mapped(move, middle) - mapped(other, middle)) > 1 for other in moves):
            moves.append(move)
    return moves

"""The `pattern` tool: known motifs first, then a lattice, then motifs found in the picture; the rest is traced."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import cv2
import numpy as np
from PIL import Image

from core.arrays import Floats, Pixels
from core.media.picture import Picture
from core.media.pixels import fitted, straight, to_bytes, with_area
from core.media.svg_document import SvgDocument
from core.pattern.artwork import artwork_of, residual_of, tile_artwork, wrong_places
from core.pattern.design import Design
from core.pattern.discover import discover
from core.pattern.lattice import Lattice, find_lattice
from core.pattern.layout import Layout, Pose, commonest
from core.pattern.motif import Motif, affine, motifs_from
from core.pattern.shortlist import built_in_shortlist
from core.pattern.solve import solve
from core.pattern.spec import PatternOptions
from core.tool import Frames, Preview, Result, Stage, within
from core.vector.output import vector_result
from core.vector.vectorize import vectorize

_LARGEST, _SMALLEST_SVG = 2048**2, 512**2
_LEAST_SHARE = 0.08
"""Of what is not background. Found motifs that explain less are coincidences."""
_MOST_FLAWS = 0.2
_VISIBLE_FLAWS = 2e-4
"""A mean squared error over the picture, of 37 dB."""


def pattern(picture: Picture, options: PatternOptions, motifs: Sequence[Picture] | None = None) -> Frames:
    """Recover the picture's motifs and where they go."""
    given = motifs_from(motifs or [])
    least = _SMALLEST_SVG if isinstance(picture.source, SvgDocument) else 0
    size = with_area(*picture.size, np.clip(picture.size[0] * picture.size[1], least, _LARGEST))
    yield Preview(0, "Looking for motifs")
    image = picture.floats(size)
    design = None
    if min(size) >= 16:
        design = yield from _find_design(picture, image, given)
    if design is None:
        sheet = yield from within(0.8, 1, vectorize(picture))
        design = Design(*picture.size, None, residual=sheet)
    yield result_of(design)


def result_of(design: Design) -> Result:
    """A design in its formats. The tab calls this again after a recolour or a swap."""
    counts = design.counts()
    if design.tile is not None:
        summary = f"A lattice: one tile, repeated {len(design.copies):,} times"
    elif counts:
        summary = f"{len(design.copies):,} copies of {len(counts)} motif{'s' * (len(counts) > 1)}"
    else:
        summary = "No repeats found, so this is a plain trace"
    if counts and design.residual is not None:
        summary += f", and {len(design.residual.scene):,} paths that no motif explains"
    size = design.width, design.height
    # resvg rounds a <pattern>'s period to whole pixels, so the pixel formats are drawn from the single copies.
    result = vector_result(replace(design, tile=None).to_svg, size, summary, json=design.to_json)
    return replace(result, encoders={**result.encoders, "svg": lambda: design.to_svg().encode()}, details=design)


def _find_design(picture: Picture, image: Floats, given: Sequence[Motif]) -> Stage[Design | None]:
    # Transparency becomes a colour that the picture does not have, which the solver then takes for the background.
    backdrop = _unused_colour(image) if (image[..., 3] < 0.5).mean() > 0.005 else None
    layout = Layout(image[..., :3] + (1 - image[..., 3:]) * (np.float32(1) if backdrop is None else backdrop))
    if backdrop is not None:
        layout.background = backdrop

    def previews(steps: Iterator[float], stage: str) -> Stage[None]:
        for progress in steps:
            sketch = _design(picture, layout, backdrop)
            so_far = partial(_result_so_far, sketch) if sketch.copies else None
            yield Preview(progress, stage, partial(_view, layout.image()), so_far)

    if shortlist := given or built_in_shortlist(layout.target):
        yield from within(0.05, 0.5, previews(solve(layout, shortlist), "Placing motifs"))
    lattice = find_lattice(image)
    share = _share_covered(layout)
    if lattice is not None and share < (0.3 if given else 0.8) and (tiled := _tiled(picture, image, lattice)):
        return tiled
    if share < 0.97:
        yield from within(0.5, 0.8, previews(discover(layout), "Discovering motifs"))
    if all(each.pose.motif.found for each in layout.instances) and _share_rightly_drawn(layout) < _LEAST_SHARE:
        return None
    yield Preview(0.9, "Drawing the SVG")
    design = _with_artwork(_design(picture, layout, backdrop))
    vectors = None if lattice is None else _to_picture(picture, image)[:2, :2] @ lattice.vectors
    return _with_residual(replace(design, lattice=vectors), picture, image, layout)


def _to_picture(picture: Picture, image: Floats) -> Floats:
    return affine(np.diag(np.divide(picture.size, image.shape[1::-1])))


def _design(picture: Picture, layout: Layout, backdrop: Floats | None) -> Design:
    motifs = list(dict.fromkeys(each.pose.motif for each in layout.instances))
    found = sorted((m for m in motifs if m.found), key=lambda m: -sum(e.pose.motif is m for e in layout.instances))
    named = {m: replace(m, id=f"found-{found.index(m) + 1}" if m.found else m.id, blur=(0, 0)).afresh() for m in motifs}
    copies = (Pose(named[e.pose.motif], _to_picture(picture, layout.target) @ e.pose.matrix) for e in layout.instances)
    return Design(*picture.size, layout.background if backdrop is None else None, tuple(copies))


def _with_artwork(design: Design) -> Design:
    return replace(design, artwork={motif: artwork_of(motif) for motif in design.counts()})


def _result_so_far(design: Design) -> Result:
    return result_of(_with_artwork(design))


def _with_residual(design: Design, picture: Picture, image: Floats, layout: Layout) -> Design:
    """What lies around the copies goes beneath them, where it cannot hide an edit. Only flaws in them put it on top."""
    places, covered = wrong_places(layout.image(), layout.target), layout.layer(layout.instances, layout.frame)[..., 3]
    flaws = np.square(layout.image() - layout.target).mean(-1)[places & (covered > 0.5)]
    on_top = bool(flaws.sum() > _VISIBLE_FLAWS * places.size)
    seen = image if design.background is None else np.dstack([layout.target.clip(0, 1), np.ones_like(covered)])
    if not on_top and places.any():
        # Under the copies, the residual goes on as it is beside them.
        unseen = cv2.dilate((covered > 0.02).view(np.uint8), None)
        _, nearest = cv2.distanceTransformWithLabels(unseen, cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL)
        places = places & ~unseen.view(bool)
        if places.any():
            seen, places = seen[unseen == 0][nearest - 1], places[unseen == 0][nearest - 1]
    return replace(design, residual=residual_of(seen, places, picture), residual_on_top=on_top)


def _tiled(picture: Picture, image: Floats, lattice: Lattice) -> Design | None:
    height, width = image.shape[:2]
    tile = lattice.cut(image)
    flaws = wrong_places(
        *(part[..., :3] + 0.5 * (1 - part[..., 3:]) for part in (lattice.spread(tile, width, height), image))
    )
    if flaws.mean() > _MOST_FLAWS:
        return None
    motif = Motif(
        "found-1", Picture("tile", Image.fromarray(straight(tile))), (0, 0, *lattice.tile_size), found=True, bleed=1
    )
    scale, placed = _to_picture(picture, image), lattice.from_tile @ np.linalg.inv(motif.from_own)
    copies = tuple(Pose(motif, scale @ affine(np.eye(2), place) @ placed) for place in lattice.places(width, height))
    background = commonest(tile[..., :3].reshape(-1, 3)) if tile[..., 3].min() > 0.99 else None
    residual, vectors = residual_of(image, flaws, picture), scale[:2, :2] @ lattice.vectors
    artwork = {motif: tile_artwork(tile, motif.bleed)}
    return Design(*picture.size, background, copies, artwork, residual, True, vectors, Pose(motif, scale @ placed))


def _share_covered(layout: Layout) -> float:
    if not layout.instances:
        return 0.0
    figure, bare = layout.figure(), layout.layer(layout.instances, layout.frame)[..., 3] < 0.1
    return 1 - float((wrong_places(layout.image(), layout.target) & figure & bare).sum() / max(1, figure.sum()))


def _share_rightly_drawn(layout: Layout) -> float:
    figure = layout.figure()
    return float((layout.explained() & figure).sum() / max(1, figure.sum()))


def _unused_colour(image: Floats) -> Floats:
    colours = image[::7, ::7].reshape(-1, 4)
    colours = colours[colours[:, 3] > 0.5, :3]
    choices = np.array([(1, 1, 1), (0.5, 0.5, 0.5), (0, 0, 0), (0.2, 0.9, 0.5), (0.8, 0.2, 0.9)], np.float32)
    return np.asarray(choices[np.argmin([(np.abs(colours - choice).max(1) < 0.25).sum() for choice in choices])])


def _view(image: Floats) -> Pixels:
    return to_bytes(cv2.resize(image, fitted(image.shape[1], image.shape[0], 720), interpolation=cv2.INTER_AREA))

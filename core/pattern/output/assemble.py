"""Turns what the solver found into a design: named motifs, their artwork, a tile, and the residual."""

from dataclasses import replace

import cv2
import numpy as np
from PIL import Image

from core.media.picture import Picture
from core.media.pixels import straight
from core.pattern.discovery.lattice import Lattice
from core.pattern.fitting.layout import Layout, Pose, commonest
from core.pattern.motif import Motif, affine
from core.pattern.output.artwork import artwork_of, residual_of, tile_artwork, wrong_places
from core.pattern.output.design import Design
from core.system.arrays import Floats

_MOST_FLAWS = 0.2
_VISIBLE_FLAWS = 2e-4
"""A mean squared error over the picture, of 37 dB."""


def to_picture(picture: Picture, image: Floats) -> Floats:
    """The matrix from the working image to the picture."""
    return affine(np.diag(np.divide(picture.size, image.shape[1::-1])))


def design_of(picture: Picture, layout: Layout, backdrop: Floats | None) -> Design:
    """The copies in the picture's own pixels, with found motifs numbered from the commonest."""
    motifs = list(dict.fromkeys(each.pose.motif for each in layout.instances))
    found = sorted((m for m in motifs if m.found), key=lambda m: -sum(e.pose.motif is m for e in layout.instances))
    named = {m: replace(m, id=f"found-{found.index(m) + 1}" if m.found else m.id, blur=(0, 0)).afresh() for m in motifs}
    copies = (Pose(named[e.pose.motif], to_picture(picture, layout.target) @ e.pose.matrix) for e in layout.instances)
    return Design(picture.canvas, layout.background if backdrop is None else None, tuple(copies))


def with_artwork(design: Design) -> Design:
    """With each motif drawn as SVG."""
    return replace(design, artwork={motif: artwork_of(motif, design.largest(motif)) for motif in design.counts()})


def with_residual(design: Design, picture: Picture, image: Floats, layout: Layout) -> Design:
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


def tiled_design(picture: Picture, image: Floats, lattice: Lattice) -> Design | None:
    """One tile and its repeats, or None if they leave too much wrong."""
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
    scale, placed = to_picture(picture, image), lattice.from_tile @ np.linalg.inv(motif.from_own)
    copies = tuple(Pose(motif, scale @ affine(np.eye(2), place) @ placed) for place in lattice.places(width, height))
    background = commonest(tile[..., :3].reshape(-1, 3)) if tile[..., 3].min() > 0.99 else None
    residual, vectors = residual_of(image, flaws, picture), scale[:2, :2] @ lattice.vectors
    artwork = {motif: tile_artwork(tile, motif.bleed)}
    return Design(picture.canvas, background, copies, artwork, residual, True, vectors, Pose(motif, scale @ placed))

"""Turns what the solver found into a design: named motifs, their artwork, a tile, and the residual."""

from dataclasses import replace

import cv2
import numpy as np

from core.media.picture import Picture
from core.pattern.fitting.layout import Layout, Pose
from core.pattern.fitting.solver import is_worn
from core.pattern.motif import affine
from core.pattern.output.artwork import artwork_of, residual_of, wrong_places
from core.pattern.output.design import Design, Tile
from core.pattern.repeat.group import Group, box_of, corners_of, shared
from core.system.arrays import Floats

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
    on_top = bool(flaws.sum() > _VISIBLE_FLAWS * places.size) and not is_worn(layout)
    seen = image if design.background is None else np.dstack([layout.target.clip(0, 1), np.ones_like(covered)])
    if not on_top and places.any():
        # Under the copies, the residual goes on as it is beside them.
        unseen = cv2.dilate((covered > 0.02).view(np.uint8), None)
        _, nearest = cv2.distanceTransformWithLabels(unseen, cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL)
        places = places & ~unseen.view(bool)
        if places.any():
            seen, places = seen[unseen == 0][nearest - 1], places[unseen == 0][nearest - 1]
    return replace(design, residual=residual_of(seen, places, picture), residual_on_top=on_top)


def with_lattice(design: Design, shifts: Floats) -> Design:
    """Where the copies repeat, those in the middle of the picture are its tile."""
    design = replace(design, symmetry=replace(design.symmetry, shifts=shifts))
    if shifts.shape[1] < 2 or design.tile is not None or not design.copies:
        return design
    sides = Group(shifts).tile
    cell = corners_of((design.canvas.size - sides.sum(1)) / 2, sides)
    copies = tuple(copy for copy in design.copies if shared(box_of(np.reshape(copy.box, (2, 2))), cell)[0])
    tile = Tile.at(cell[0], sides, copies, fills=False)
    return replace(design, tile=tile, symmetry=replace(design.symmetry, corners=cell))

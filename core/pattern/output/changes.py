"""Colourways, and one motif in the place of another."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from core.media.pixels import premultiplied
from core.pattern.fitting.layout import Layout, Pose, commonest
from core.pattern.motif import Motif
from core.pattern.output.artwork import coloured
from core.pattern.output.design import Artwork, Design
from core.system.arrays import Floats
from core.vector.raster import render
from core.vector.scene import Scene
from core.vector.svg.write import SvgPart
from core.vector.trace.fit import Points

_SAME_INK = 0.6 / 255
_SCRAP_REACH, _SCRAP_SHARE = 7, 0.8


def with_ink(design: Design, old: Floats, new: Floats, only: str = "") -> Design:
    """With one RGB colour changed, everywhere or in one motif."""

    def change(colours: Floats) -> Floats:
        return np.where((np.abs(colours - old) < _SAME_INK).all(-1, keepdims=True), new, colours)

    artwork = {m: coloured(art, change) if only in ("", m.id) else art for m, art in design.artwork.items()}
    background = design.background if only or design.background is None else change(design.background)
    return replace(design, artwork=artwork, background=background)


def with_main_colour(design: Design, name: str, colour: Floats) -> Design:
    """With a motif's main colour changed to `colour`, and its shades with it. Other hues stay."""

    def change(art: Artwork) -> Artwork:
        sample = render(art.scene.resized(96, 96)) if isinstance(art, SvgPart) else premultiplied(art)
        return coloured(art, lambda rgb: _shifted(rgb, sample.reshape(-1, 4), colour))

    return replace(design, artwork={m: change(art) if m.id == name else art for m, art in design.artwork.items()})


def swapped(design: Design, old: str, new: Motif, artwork: Artwork) -> Design:
    """With `new` in the place of every copy of `old`, at the same size."""

    def swap(copies: Sequence[Pose]) -> tuple[Pose, ...]:
        return tuple(Pose(new, copy.matrix) if copy.motif.id == old else copy for copy in copies)

    tile = design.tile and replace(design.tile, copies=swap(design.tile.copies))
    residual = design.residual and _without_scraps(design.residual, [c for c in design.copies if c.motif.id == old])
    return replace(
        design, copies=swap(design.copies), artwork={**design.artwork, new: artwork}, tile=tile, residual=residual
    )


def _without_scraps(residual: SvgPart, copies: Sequence[Pose]) -> SvgPart | None:
    """What lies on or against a copy was part of it."""
    scene = residual.scene
    covered = (Layout.layer_of(copies, (0, 0, scene.width, scene.height))[..., 3] > 0.1).view(np.uint8)
    reach = max(_SCRAP_REACH, round(0.1 * np.median([copy.size for copy in copies])))
    near = cv2.distanceTransform(1 - covered, cv2.DIST_L2, 3) <= reach

    def is_scrap(points: Floats) -> bool:
        x, y = points.reshape(-1, 2).astype(int).clip(0, (scene.width - 1, scene.height - 1)).T
        return bool(near[y, x].mean() > _SCRAP_SHARE)

    shapes = [shape for shape in scene.shapes() if not is_scrap(np.concatenate(shape.contours))]
    return replace(residual, scene=Scene.pack(scene.width, scene.height, shapes)) if shapes else None


def _shifted(colours: Floats, sample: Floats, goal: Floats) -> Floats:
    """RGB (N, 3), with what is akin to the main colour of premultiplied `sample` moved to `goal`."""

    def lab(rgb: Floats) -> tuple[Floats, Points]:
        values = cv2.cvtColor(rgb.reshape(-1, 1, 3).astype(np.float32), cv2.COLOR_RGB2Lab)[:, 0]
        return values[:, 0], values[:, 1] + 1j * values[:, 2]

    solid = sample[sample[:, 3] > 0.5 * sample[:, 3].max()]
    solid = solid[:, :3] / solid[:, 3:]
    coloured = np.abs(lab(solid)[1]) > 15
    (main_light, main), (goal_light, wanted) = (
        lab(commonest(solid[coloured] if coloured.mean() > 0.1 else solid)),
        lab(goal),
    )
    light, chroma = lab(colours)
    if abs(main[0]) > 10:
        # The bands of one pigment share a hue, and keep their order from pale to deep.
        kin = np.exp(-((np.angle(chroma / main) / 0.6) ** 4)) * (np.abs(chroma) / 8).clip(max=1)
        chroma = chroma + kin * (wanted * np.abs(chroma / main).clip(max=1.1) - chroma)
    else:
        kin = np.exp(-np.square((light - main_light) / 30))
        chroma = chroma + kin * wanted
    light = light + kin * (goal_light - main_light) * np.minimum(1, (100 - light) / (101 - main_light))
    values = np.stack([light, chroma.real, chroma.imag], -1)[:, None].astype(np.float32)
    return np.asarray(cv2.cvtColor(values, cv2.COLOR_Lab2RGB)[:, 0].clip(0, 1))

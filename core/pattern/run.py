"""The `pattern` tool: known motifs first, then a lattice, then motifs found in the picture; the rest is traced."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import cv2
import numpy as np

from core.media.picture import Picture
from core.media.pixels import fitted, to_bytes, with_area
from core.pattern.discovery.discover import discover
from core.pattern.discovery.lattice import find_lattice
from core.pattern.fitting.layout import Layout
from core.pattern.fitting.rounds import solve
from core.pattern.matching.shortlist import built_in_shortlist
from core.pattern.motif import Motif, motifs_from
from core.pattern.output.artwork import wrong_places
from core.pattern.output.assemble import design_of, tiled_design, to_picture, with_artwork, with_residual
from core.pattern.output.design import Design
from core.pattern.spec import PatternOptions
from core.system.arrays import Floats, Pixels
from core.tool import Frames, Preview, Result, Stage, within
from core.vector.output import vector_result
from core.vector.vectorize import vectorize

_LARGEST, _SMALLEST_SVG = 2048**2, 512**2
_LEAST_SHARE = 0.08
"""Of what is not background. Found motifs that explain less are coincidences."""


def pattern(picture: Picture, options: PatternOptions, motifs: Sequence[Picture] | None = None) -> Frames:
    """Recover the picture's motifs and where they go."""
    given = motifs_from(motifs or [])
    least = _SMALLEST_SVG if picture.is_vector else 0
    size = with_area(*picture.size, np.clip(picture.size[0] * picture.size[1], least, _LARGEST))
    yield Preview(0, "Looking for motifs")
    image = picture.floats(size)
    design = None
    if min(size) >= 16:
        design = yield from _find_design(picture, image, given)
    if design is None:
        part = yield from within(0.8, 1, vectorize(picture))
        design = Design(*picture.size, None, residual=part)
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
            sketch = design_of(picture, layout, backdrop)
            so_far = partial(_result_so_far, sketch) if sketch.copies else None
            yield Preview(progress, stage, partial(_view, layout.image()), so_far)

    if shortlist := given or built_in_shortlist(layout.target):
        yield from within(0.05, 0.5, previews(solve(layout, shortlist), "Placing motifs"))
    lattice = find_lattice(image)
    share = _share_covered(layout)
    if lattice is not None and share < (0.3 if given else 0.8) and (tiled := tiled_design(picture, image, lattice)):
        return tiled
    if share < 0.97:
        yield from within(0.5, 0.8, previews(discover(layout), "Discovering motifs"))
    if all(each.pose.motif.found for each in layout.instances) and _share_rightly_drawn(layout) < _LEAST_SHARE:
        return None
    yield Preview(0.9, "Drawing the SVG")
    design = with_artwork(design_of(picture, layout, backdrop))
    vectors = None if lattice is None else to_picture(picture, image)[:2, :2] @ lattice.vectors
    return with_residual(replace(design, lattice=vectors), picture, image, layout)


def _result_so_far(design: Design) -> Result:
    return result_of(with_artwork(design))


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

"""The `pattern` tool: known motifs first, then a lattice, then motifs found in the picture; the rest is traced."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import cv2
import numpy as np

from core.media.file import File
from core.media.picture import Picture
from core.media.pixels import fitted, to_bytes
from core.media.strips import pages_in, with_page_area
from core.media.svg.document import SvgDocument
from core.pattern.discovery.discover import discover
from core.pattern.discovery.lattice import find_lattice
from core.pattern.fitting.layout import Layout
from core.pattern.fitting.rounds import solve
from core.pattern.matching.shortlist import built_in_shortlist
from core.pattern.motif import Motif, motifs_from
from core.pattern.output.artwork import wrong_places
from core.pattern.output.assemble import design_of, tiled_design, to_picture, with_artwork, with_residual
from core.pattern.output.design import Design
from core.pattern.output.reopen import design_in_json, design_in_svg
from core.pattern.output.result import result_of
from core.pattern.spec import PatternFacts, PatternOptions
from core.system.arrays import Floats, Pixels
from core.tool import Frames, Preview, Result, Stage, within
from core.vector.vectorize import vectorize

_LARGEST, _SMALLEST_SVG = 2048**2, 512**2
_MOST_PAGES = 3
_LEAST_SHARE = 0.08
"""Of what is not background. Found motifs that explain less are coincidences."""


def pattern(picture: Picture, options: PatternOptions, motifs: Sequence[Picture] = ()) -> Frames:
    """Recover the picture's motifs and where they go."""
    design = yield from recover(picture, motifs)
    yield result_of(design, lambda: picture)


def reopen(file: File, options: PatternOptions, motifs: Sequence[Picture] = ()) -> Frames:
    """Draw a pattern from its JSON."""
    yield result_of(design_in_json(file, motifs_from(motifs)))


def recover(picture: Picture, motifs: Sequence[Picture] = ()) -> Stage[Design]:
    """The design that explains the picture."""
    yield Preview(0, "Looking for motifs")
    given, pages = motifs_from(motifs), pages_in(picture.size)
    least, most = _SMALLEST_SVG if picture.is_vector else 0, _LARGEST * min(pages, _MOST_PAGES)
    size = with_page_area(picture.size, np.clip(picture.size[0] * picture.size[1], least, most) / pages)
    image = picture.floats(size)
    if isinstance(picture.source, SvgDocument) and (own := design_in_svg(picture.source)) is not None:
        lattice = find_lattice(image)
        return replace(own, lattice=None if lattice is None else to_picture(picture, image)[:2, :2] @ lattice.vectors)
    if min(size) >= 16 and (design := (yield from _find_design(picture, image, given))) is not None:
        return design
    return Design(picture.canvas, None, residual=(yield from within(0.8, 1, vectorize(picture, symbols=False))))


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


def _result_so_far(design: Design) -> Result[PatternFacts]:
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

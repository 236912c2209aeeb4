"""The `pattern` tool: known motifs first, then a repeat, then motifs found in the picture; the rest is traced."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import cv2
import numpy as np

from core.errors import OptionError
from core.media.file import File
from core.media.picture import Picture
from core.media.pixels import fitted, to_bytes
from core.media.strips import pages_in, shrunk_to_page_area, with_page_area
from core.media.svg.document import SvgDocument
from core.pattern.fitting.rounds import in_use
from core.pattern.motif import Motif, motifs_from
from core.pattern.output.assemble import design_of, to_picture, with_artwork, with_lattice, with_residual
from core.pattern.output.design import Design
from core.pattern.output.inks import inks_of
from core.pattern.output.paper import laid_out
from core.pattern.output.reopen import design_in_json, design_in_svg
from core.pattern.output.result import result_of
from core.pattern.output.unit import design_of_repeat
from core.pattern.placing import Placing
from core.pattern.repeat.find import Repeat, exact_shifts, find_repeat, find_rosette, given_repeat
from core.pattern.spec import PatternFacts, PatternOptions
from core.system.arrays import Floats, Pixels
from core.tool import Frames, Preview, Result, Stage, within
from core.vector.inks.trace import trace_in_inks
from core.vector.vectorize import vectorize

_LARGEST, _SMALLEST_SVG = 2048**2, 512**2
_MOST_PAGES = 3
_PLAIN_GROUND = 0.45
"""A scan that repeats is searched for built-in motifs only if so much of it is one colour."""


def pattern(picture: Picture, options: PatternOptions, motifs: Sequence[Picture] = ()) -> Frames:
    """Recover the picture's motifs and where they go."""
    design = yield from recover(picture, motifs, options)
    unused = [motif.id for motif in motifs_from(motifs) if all(motif.id != used.id for used in design.counts())]
    laid = laid_out(design, options)
    yield result_of(laid, (lambda: picture) if laid is design else None, options.separations, unused)


def reopen(file: File, options: PatternOptions, motifs: Sequence[Picture] = ()) -> Frames:
    """Draw a pattern from its JSON."""
    design = design_in_json(file, motifs_from(motifs))
    design = with_lattice(design, design.symmetry.shifts)
    yield result_of(laid_out(design, options), separations=options.separations)


def recover(picture: Picture, motifs: Sequence[Picture] = (), options: PatternOptions | None = None) -> Stage[Design]:
    """The design that explains the picture."""
    yield Preview(0, "Looking for a repeat")
    given, pages, options = motifs_from(motifs), pages_in(picture.size), options or PatternOptions()
    least, most = _SMALLEST_SVG if picture.is_vector else 0, _LARGEST * min(pages, _MOST_PAGES)
    size = with_page_area(picture.size, np.clip(picture.size[0] * picture.size[1], least, most) / pages)
    image, inks = picture.floats(size), options.asked_inks()
    scale = to_picture(picture, image)
    if options.corners:
        corners = np.array(options.corners)
        if not ((corners > -0.5 * np.array(picture.size)) & (corners < 1.5 * np.array(picture.size))).all():
            raise OptionError("tile", "it lies outside the picture, which is {} by {} px".format(*picture.size))
        return (yield from _drawn(picture, given_repeat(image, corners / scale.diagonal()[:2]), inks))
    if inks is None and isinstance(picture.source, SvgDocument) and (own := design_in_svg(picture.source)) is not None:
        return own if (shifts := exact_shifts(image)) is None else with_lattice(own, scale[:2, :2] @ shifts)
    if min(size) >= 16 and (design := (yield from _find_design(picture, image, given, inks))) is not None:
        return design
    if inks is None and not options.separations:
        return Design(picture.canvas, None, residual=(yield from within(0.8, 1, vectorize(picture, symbols=False))))
    pixels = picture.pixels(shrunk_to_page_area(picture.size, _LARGEST))
    part = trace_in_inks(pixels, inks_of(pixels) if inks is None else inks).art(stacked=True).part()
    return Design(picture.canvas, None, residual=replace(part, scene=part.scene.resized(*picture.size)))


def _drawn(picture: Picture, repeat: Repeat, inks: int | Floats | None) -> Stage[Design]:
    yield Preview(0.6, "Fusing the copies and tracing them")
    scale = to_picture(picture, repeat.sheet.image)
    design = design_of_repeat(repeat, inks).moved(scale, picture.canvas)
    corners = np.asarray(design.symmetry.corners)
    return replace(design, symmetry=replace(design.symmetry, corners=corners * scale.diagonal()[:2]))


def _find_design(
    picture: Picture, image: Floats, given: Sequence[Motif], inks: int | Floats | None
) -> Stage[Design | None]:
    repeat = find_repeat(image)
    placing = Placing(image)

    def previews(steps: Iterator[float], stage: str) -> Stage[None]:
        for progress in steps:
            sketch = design_of(picture, placing.layout, placing.backdrop)
            so_far = partial(_result_so_far, sketch) if sketch.copies else None
            yield Preview(progress, stage, partial(_view, placing.layout.image()), so_far)

    if given or placing.ground > (_PLAIN_GROUND if repeat is not None and not repeat.rigid else 0):
        known = placing.place_known(given, repainted=bool(given) or repeat is None or not repeat.rigid)
        yield from within(0.2, 0.5, previews(known, "Placing motifs"))
    uses_given = {motif.id for motif in given} & {motif.id for motif in in_use(placing.layout)}
    if placing.covered() < (0.3 if uses_given else 0.8) and (symmetric := repeat or find_rosette(image)):
        design = yield from _drawn(picture, symmetric, inks)
        # One plain shape is symmetric, but no ornament.
        return design if repeat or len(design.copies) > 1 else None
    yield from within(0.5, 0.8, previews(placing.place_unknown(), "Discovering motifs"))
    if not placing.finish():
        return None
    yield Preview(0.9, "Drawing the SVG")
    design = with_artwork(design_of(picture, placing.layout, placing.backdrop))
    if repeat is not None and repeat.rigid:
        design = with_lattice(design, to_picture(picture, image)[:2, :2] @ repeat.group.shifts)
    return with_residual(design, picture, placing.image, placing.layout)


def _result_so_far(design: Design) -> Result[PatternFacts]:
    return result_of(with_artwork(design))


def _view(image: Floats) -> Pixels:
    return to_bytes(cv2.resize(image, fitted(image.shape[1], image.shape[0], 720), interpolation=cv2.INTER_AREA))

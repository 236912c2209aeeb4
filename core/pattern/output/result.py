"""A design as a result, and the changes that can be made to one."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from core.errors import LimnerError, OptionError
from core.media.picture import Picture
from core.media.pixels import css_colour
from core.media.svg.document import SvgDocument
from core.pattern.motif import Motif, library, motifs_from
from core.pattern.output import diagnostics
from core.pattern.output.artwork import artwork_of
from core.pattern.output.design import Design
from core.pattern.output.reopen import design_in_svg
from core.pattern.spec import PatternFacts
from core.tool import Result, counted
from core.vector.output import VectorFiles


def result_of(design: Design, picture: Callable[[], Picture] | None = None) -> Result[PatternFacts]:
    """A design in its formats. With its picture, it can also show how it fits."""
    counts, leftover = design.counts(), 0 if design.residual is None else len(design.residual.scene)
    if design.tile is not None:
        summary = f"A lattice: one tile, repeated {counted(len(design.copies), 'time')}"
    elif counts:
        summary = f"{counted(len(design.copies), 'copy', 'copies')} of {counted(len(counts), 'motif')}"
    else:
        summary = "No repeats found, so this is a plain trace"
    if counts and leftover:
        summary += f", and {counted(leftover, 'path')} that no motif explains"
    facts = PatternFacts(
        size=design.canvas.size,
        repeats=bool(counts),
        motifs={motif.id: count for motif, count in counts.items()},
        lattice=design.lattice_vectors(),
        residual_paths=leftover,
    )
    # resvg rounds a <pattern>'s period to whole pixels, so the pixel formats are drawn from the single copies.
    files = VectorFiles(replace(design, tile=None).to_svg, design.canvas)
    encoders = files.encoders | {"svg": lambda: design.to_svg().encode(), "json": design.to_json}
    pictures = {f"motif/{motif.id}": partial(diagnostics.thumbnail, design.artwork[motif]) for motif in counts}
    if counts and picture is not None:
        pictures |= {"Copies": partial(diagnostics.overlay, design, picture)}
        pictures |= {"Error": partial(diagnostics.heat_map, design, picture)}
    return Result(encoders, summary, files.view, facts, pictures)


def recolour(
    result: Result[PatternFacts], old: str, new: str, picture: Callable[[], Picture], motifs: Sequence[Picture] = ()
) -> Result[PatternFacts]:
    """The `recolor` action."""
    design = _design(result, "recolor")
    try:
        colour = css_colour(new)[:3]
    except LimnerError as error:
        raise OptionError("recolor", str(error)) from None
    return result_of(design.recoloured(_named(old, list(design.counts()), "recolor"), colour), picture)


def swap(
    result: Result[PatternFacts], old: str, new: str, picture: Callable[[], Picture], motifs: Sequence[Picture] = ()
) -> Result[PatternFacts]:
    """The `swap` action."""
    design = _design(result, "swap")
    replaced = _named(old, list(design.counts()), "swap")
    other = _named(new, [*design.counts(), *motifs_from(motifs), *library()], "swap")
    artwork = design.artwork[other] if other in design.artwork else artwork_of(other, design.largest(replaced))
    return result_of(design.swapped(replaced, other, artwork), picture)


def _design(result: Result[PatternFacts], action: str) -> Design:
    """From its SVG, so that a result that was stored changes just as a new one does."""
    if (design := design_in_svg(SvgDocument.parse(result.encode("svg")))) is None:
        raise OptionError(action, "no repeats were found, so there is no motif to change")
    return replace(design, lattice=None if result.facts.lattice is None else np.transpose(result.facts.lattice))


def _named(name: str, motifs: Sequence[Motif], action: str) -> Motif:
    if (found := next((motif for motif in motifs if motif.id == name), None)) is None:
        some = ", ".join(motif.id for motif in motifs[:8]) + " …" * (len(motifs) > 8)
        raise OptionError(action, f"there is no motif {name[:60]!r}; there are {some}")
    return found

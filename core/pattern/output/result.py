"""A design as a result, and the changes that can be made to one."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from core.errors import LimnerError, OptionError
from core.media.picture import Picture
from core.media.pixels import css_colour, option_colour
from core.media.svg.document import SvgDocument
from core.pattern.motif import Motif, library, motifs_from
from core.pattern.output import changes, diagnostics
from core.pattern.output.artwork import artwork_of
from core.pattern.output.design import Design, Symmetry
from core.pattern.output.paper import printed
from core.pattern.output.reopen import design_in_svg
from core.pattern.spec import PatternFacts
from core.system.arrays import Pixels
from core.tool import Result, counted
from core.vector.inks import export
from core.vector.output import VectorFiles

_LIKE_INK = 0.06
_SWATCH_SIDE = 1024


def result_of(
    design: Design, picture: Callable[[], Picture] | None = None, separations: bool = False, unused: Sequence[str] = ()
) -> Result[PatternFacts]:
    """A design in its formats. With its picture, it can also show how it fits."""
    counts, found = design.counts(), design.symmetry
    facts = PatternFacts(
        size=design.canvas.size,
        repeats=bool(counts),
        motifs=Counter(copy.motif.id for copy in design.copies),
        lattice=found.lattice,
        residual_paths=0 if design.residual is None else len(design.residual.scene),
        border=found.border,
        turns=found.turns,
        mirror=found.mirror,
        glide=found.glide,
        tile=None if found.corners is None else found.corners.astype(float).round(2).tolist(),
        inks=tuple(design.inks()) if counts else (),
        unused=tuple(unused),
        separations=separations,
    )
    files = _files(design)
    encoders = files.encoders | {"svg": lambda: design.to_svg().encode(), "json": design.to_json}
    if separations:
        encoders["pdf"] = lambda: export.separations(printed(design), design.canvas, stacked=True)
    pictures = {f"motif/{motif.id}": partial(diagnostics.thumbnail, design.artwork[motif]) for motif in counts}
    if design.tile is not None:
        pictures["Tile"] = partial(_swatch, design)
    if counts and picture is not None and not (design.tile and design.tile.fills):
        pictures |= {"Copies": partial(diagnostics.overlay, design, picture)}
        pictures |= {"Error": partial(diagnostics.heat_map, design, picture)}
    return Result(encoders, _summary(design, facts), files.view, facts, pictures)


def recolour(
    result: Result[PatternFacts], old: str, new: str, picture: Callable[[], Picture], motifs: Sequence[Picture] = ()
) -> Result[PatternFacts]:
    """The `recolor` action."""
    design, colour = _design(result, "recolor"), option_colour("recolor", new)[:3]
    present = list(design.counts())
    if old in result.facts.motifs:
        return _changed(changes.with_main_colour(design, old, colour), result, picture)
    name, _, ink = old.rpartition(":")
    try:
        wanted, inks = css_colour(ink)[:3], np.reshape([css_colour(each)[:3] for each in design.inks()], (-1, 3))
    except LimnerError:
        raise _unknown(old, present, "recolor") from None
    if (gaps := np.abs(inks - wanted).max(1)).min(initial=1) > _LIKE_INK:
        raise OptionError("recolor", f"no ink is like {ink[:40]}; the inks are {', '.join(design.inks()[:24])}")
    only = name and _named(name, present, "recolor").id
    return _changed(changes.with_ink(design, inks[gaps.argmin()], colour, only), result, picture)


def swap(
    result: Result[PatternFacts], old: str, new: str, picture: Callable[[], Picture], motifs: Sequence[Picture] = ()
) -> Result[PatternFacts]:
    """The `swap` action."""
    design = _design(result, "swap")
    replaced = _named(old, list(design.counts()), "swap")
    other = _named(new, [*design.counts(), *motifs_from(motifs), *library()], "swap")
    artwork = design.artwork[other] if other in design.artwork else artwork_of(other, design.largest(replaced))
    return _changed(changes.swapped(design, old, other, artwork), result, picture)


def _files(design: Design) -> VectorFiles:
    """resvg rounds a `<pattern>`'s period to whole pixels, so other formats are mostly drawn from the single copies."""
    files = VectorFiles(partial(design.to_svg, singly=True), design.canvas)
    if design.tile is not None and np.allclose(design.tile.matrix, np.rint(design.tile.matrix), 0, 1e-6):
        # Where it is whole already, the pattern is better: single copies overlap, and draw an edge twice there.
        files.encoders["png"] = VectorFiles(design.to_svg, design.canvas).encoders["png"]
    return files


def _swatch(design: Design) -> Pixels:
    assert design.tile is not None
    return _files(design.tile_alone(_SWATCH_SIDE / np.linalg.norm(design.tile.sides, axis=0).max())).view()


def _summary(design: Design, facts: PatternFacts) -> str:
    if not facts.repeats:
        parts = ["No repeats found, so this is a plain trace"]
    elif design.tile is not None and any(motif.found for motif in design.counts()):
        size = " \u00d7 ".join(f"{side:.0f}" for side in np.linalg.norm(design.tile.sides, axis=0))
        kind = "repeat" if facts.lattice else "border" if facts.border else "design"
        symmetries = (
            [f"{facts.turns}-fold turns"] * (facts.turns > 1) + ["a mirror"] * facts.mirror + ["a glide"] * facts.glide
        )
        parts = [f"A {kind} of {size} px" + f" with {' and '.join(symmetries)}" * bool(symmetries)]
        parts += [f"in {counted(len(facts.inks), 'ink')}"]
    else:
        parts = [f"{counted(len(design.copies), 'copy', 'copies')} of {counted(len(facts.motifs), 'motif')}"]
    if facts.repeats and facts.residual_paths:
        parts += [f"and {counted(facts.residual_paths, 'path')} that no motif explains"]
    unused = ", ".join(facts.unused[:5]) + f" and {len(facts.unused) - 5} more" * (len(facts.unused) > 5)
    return ", ".join(parts) + f" · not found in it: {unused}" * bool(unused)


def _design(result: Result[PatternFacts], action: str) -> Design:
    """From its SVG, so that a result that was stored changes just as a new one does."""
    if (design := design_in_svg(SvgDocument.parse(result.encode("svg")))) is None:
        raise OptionError(action, "no repeats were found, so there is no motif to change")
    facts = result.facts
    shifts = np.reshape(facts.lattice or facts.border or (), (-1, 2)).T
    corners = None if facts.tile is None else np.array(facts.tile)
    return replace(design, symmetry=Symmetry(shifts, facts.turns, facts.mirror, facts.glide, corners))


def _changed(design: Design, before: Result[PatternFacts], picture: Callable[[], Picture]) -> Result[PatternFacts]:
    unused = [name for name in before.facts.unused if all(motif.id != name for motif in design.counts())]
    return result_of(
        design, picture if design.canvas.size == picture().size else None, before.facts.separations, unused
    )


def _named(name: str, motifs: Sequence[Motif], action: str) -> Motif:
    if (found := next((motif for motif in motifs if motif.id == name), None)) is None:
        raise _unknown(name, motifs, action)
    return found


def _unknown(name: str, motifs: Sequence[Motif], action: str) -> OptionError:
    some = ", ".join(motif.id for motif in motifs[:8]) + " …" * (len(motifs) > 8)
    return OptionError(action, f"there is no motif {name[:60]!r}; there are {some}")

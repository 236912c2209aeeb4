"""The `trace` tool: flat art in its own inks, and anything else as the edit's starting point."""

from collections.abc import Callable, Sequence
from functools import cache, partial

import numpy as np

from core.edit.spec import TraceFacts, TraceOptions, VectorFacts
from core.media import encode
from core.media.canvas import Canvas, Size
from core.media.picture import Picture
from core.media.pixels import fitted, on_white, option_colour
from core.media.strips import pages_in, shrunk_to_page_area
from core.media.svg.resvg import svg_pixels
from core.tool import Frames, Preview, Result, counted
from core.vector.inks import export
from core.vector.inks.art import Art, art_of
from core.vector.inks.plates import Plates
from core.vector.inks.trace import trace_in_inks, trace_inks
from core.vector.output import VectorFiles
from core.vector.raster import render
from core.vector.scene import Scene
from core.vector.svg.write import SvgPart, write_svg
from core.vector.vectorize import DEFAULT_PATHS, flat_art, ink_pixels, vectorize_shaded

_INKS_OF_A_PHOTO, _INKS_OF_A_DRAWING = 8, 2
_VISIBLE_ERROR, _VISIBLE_SHARE = 0.2, 0.01
_OUTLINE_SIDE = 1400


def trace(picture: Picture, options: TraceOptions) -> Frames:
    """Vectorize the picture."""
    yield Preview(0, "Tracing")
    canvas = picture.canvas if options.paper is None else picture.canvas.with_width(*options.paper)
    if options.needs_inks:
        plates, lost = _plates(picture, options)
        yield Preview(0.8, "Tracing")
        yield _inked(
            plates.art(options.layout == "stacked").within(options.paths),
            canvas,
            lost,
            plates if options.separations else None,
        )
    elif (art := flat_art(picture, options.paths)) is not None:
        yield _inked(art, canvas)
    else:
        part = yield from vectorize_shaded(picture, options.paths)
        is_capped = len(part.scene) > 0.9 * (options.paths or DEFAULT_PATHS * pages_in(picture.size))
        shaded = result_of([part], canvas, eps=VectorFiles(partial(write_svg, [part]), canvas).eps)
        yield _finished(
            shaded, cache(partial(art_of, part.scene)), canvas, (), is_capped and _lacks_detail(part.scene, picture)
        )


def result_of(
    parts: Sequence[SvgPart], canvas: Canvas, title: str = "", size: Size | None = None, **more: Callable[[], bytes]
) -> Result[VectorFacts]:
    """The parts as SVG, PNG, PDF and `more` formats. `size` is the PNG's."""
    owners = [copy for part in parts for copy in part.scene.copies]
    facts = VectorFacts(size=size or canvas.size, paths=owners.count(None), copies=len(set(owners) - {None}))
    copies = f" and {counted(facts.copies, 'copy', 'copies')} of symbols" if facts.copies else ""
    files = VectorFiles(lambda canvas: write_svg(parts, canvas, title), canvas, size)
    return Result(files.encoders | more, counted(facts.paths, "path") + copies, files.view, facts)


def _plates(picture: Picture, options: TraceOptions) -> tuple[Plates, bool]:
    """Also whether the cap on paths cost any inks."""
    pixels, asked = ink_pixels(picture), options.asked_inks()
    if (
        asked is not None
        or (plates := trace_inks(pixels, options.centerline)) is None
        or (plates.shadings and options.needs_solid_inks)
    ):
        asked = asked if asked is not None else _INKS_OF_A_DRAWING if options.centerline else _INKS_OF_A_PHOTO
        plates = trace_in_inks(pixels, asked, options.centerline)
    # A background that is clear already frees no path.
    spare = int(options.drop_background and plates.inks[plates.background(), 3] > 0)
    lost = options.paths is not None and plates.fewest_paths() > options.paths + spare
    if lost and options.paths is not None:
        plates = trace_in_inks(pixels, options.paths + spare)
    if options.drop_background:
        plates = plates.with_ink(plates.background(), np.zeros(4))
    for old, _, new in (change.partition("=") for change in options.recolor):
        plates = plates.recoloured(
            option_colour("recolor", old), np.zeros(4) if new.strip() == "none" else option_colour("recolor", new)
        )
    return plates, lost


def _inked(art: Art, canvas: Canvas, lost: bool = False, separated: Plates | None = None) -> Result[TraceFacts]:
    files, inks = VectorFiles(partial(export.art_svg, art), canvas), art.inks()
    files.encoders["eps"] = files.eps
    if separated is not None:
        files.encoders["pdf"] = lambda: export.separations(separated.art(stacked=False), canvas)
    shaded = sum(layer.colour is None for layer in art.layers)
    paints = [counted(len(inks), "ink")] * bool(inks) + [counted(shaded, "shaded area")] * bool(shaded)
    summary = counted(len(art), "path") + f" in {' and '.join(paints)}" * bool(paints)
    result = Result(files.encoders, summary, files.view, VectorFacts(size=canvas.size, paths=len(art), copies=0))
    return _finished(result, lambda: art, canvas, inks, lost)


def _finished(
    result: Result[VectorFacts], art: Callable[[], Art], canvas: Canvas, inks: Sequence[str], lost: bool
) -> Result[TraceFacts]:
    size = encode.screen_size(fitted(*canvas.size, max(_OUTLINE_SIDE, *canvas.size)))
    return Result(
        {**result.encoders, "dxf": lambda: export.art_dxf(art(), canvas)},
        result.summary + "; the cap on paths cost detail" * lost,
        result.view,
        TraceFacts(**dict(result.facts), inks=tuple(inks), lost_detail=lost),
        {"Outlines": lambda: svg_pixels(export.outline_svg(art(), size), size)},
    )


def _lacks_detail(scene: Scene, picture: Picture) -> bool:
    size = shrunk_to_page_area(picture.size, 700**2)
    wrong = np.abs(on_white(render(scene.resized(*size))) - on_white(picture.floats(size))) > _VISIBLE_ERROR
    return bool((wrong[..., 0] | wrong[..., 1] | wrong[..., 2]).mean() > _VISIBLE_SHARE)

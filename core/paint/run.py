"""The `paint` tool."""

from collections.abc import Callable
from functools import partial

import numpy as np

from core.media import encode
from core.media.canvas import Canvas
from core.media.picture import Picture
from core.media.pixels import fitted, on_white
from core.media.strips import pages_in, with_page_area, with_page_side
from core.models.runtime import predictor
from core.paint import brushes
from core.paint.draw import draw, with_solved_colours
from core.paint.painting import Painting
from core.paint.plan import SCALES, Proposer, plan
from core.paint.refine import refine
from core.paint.spec import PaintFacts, PaintOptions, strokes_for
from core.paint.style import Style
from core.paint.svg import write_svg
from core.system.arrays import Floats
from core.system.threads import parallel_map
from core.tool import Frames, Preview, Result, counted

_PIXELS_PER_STROKE = 88
_MOST_STROKES = 75_000
_REFINE_STEPS = 240
_BATCH = 32
_TIME_LAPSE_FRAMES, _TIME_LAPSE_SIDE = 36, 640


def paint(
    picture: Picture,
    options: PaintOptions,
    brush: str | Picture = "oil",
    mask: Picture | None = None,
    propose: Proposer | None = None,
) -> Frames:
    """Paint the picture. `propose` replaces the trained predictor, for comparisons."""
    chosen, pages = brushes.brush_of(brush), pages_in(picture.size)
    count = options.strokes or min(strokes_for(options.fidelity) * pages, _MOST_STROKES)
    # Detail is limited by the strokes and not by the pixels, so their number sets the working size.
    size = with_page_area(
        picture.size, max(count * _PIXELS_PER_STROKE / pages, min(count * 300 / pages, 440**2), 200**2)
    )
    rng, marked = np.random.default_rng(options.seed), None if mask is None else mask.selection(picture, size)
    style = Style(on_white(picture.floats(size)), marked, chosen, options.fidelity, pages, options.seed)
    fitter, protected = style.primed(count, rng)
    canvas = picture.canvas.at(fitted(*picture.size, options.size or max(picture.size)))

    def sketch() -> Painting:
        return style.painting(fitter)

    def finished(painting: Painting) -> Result[PaintFacts]:
        return result_of(style.broken(with_solved_colours(painting, fitter.target)), canvas)

    def preview(progress: float, stage: str, milestone: bool) -> Preview:
        painting = sketch()
        view = partial(draw, painting.resized(*with_page_side(picture.size, 512)))
        return Preview(progress, stage, view, partial(finished, painting), milestone)

    share = 0.25 if options.refine else 1.0
    passes = plan(fitter, count, propose or _predict, rng, protected)
    for number, progress in enumerate(passes):
        yield preview(share * progress, "Painting", milestone=number in SCALES)
    if options.refine:
        for step, progress in enumerate(refine(fitter, _REFINE_STEPS, protected)):
            if step % 10 == 0:
                yield preview(share + (1 - share) * progress, "Refining", milestone=False)
    yield finished(sketch())


def _predict(target: Floats, canvas: Floats) -> tuple[Floats, Floats]:
    session = predictor("paint")

    def run(start: int) -> list[Floats]:
        batch = slice(start, start + _BATCH)
        return list(session.run(["strokes", "keep"], {"target": target[batch], "canvas": canvas[batch]}))

    strokes, keep = zip(*parallel_map(run, range(0, len(target), _BATCH)), strict=True)
    return np.concatenate(strokes), np.concatenate(keep)


def result_of(sketched: Painting, canvas: Canvas) -> Result[PaintFacts]:
    """The painting on that canvas, in its formats."""
    size, painting = canvas.size, sketched.resized(*canvas.size)

    def time_lapse() -> bytes:
        small = painting.resized(*min(size, with_page_side(size, _TIME_LAPSE_SIDE), encode.screen_size(size)))
        # The first strokes change the most, so they get the most frames.
        counts = np.unique(np.ceil(len(small.strokes) * np.linspace(0, 1, _TIME_LAPSE_FRAMES) ** 2.5).astype(int))
        return encode.time_lapse([draw(small.first(count)) for count in counts])

    encoders: dict[str, Callable[[], bytes]] = {
        "png": lambda: encode.png(draw(painting), canvas.dpi),
        "svg": lambda: write_svg(painting, canvas).encode(),
        "json": partial(painting.to_json, canvas),
        "webp": time_lapse,
    }
    facts = PaintFacts(size=size, strokes=len(painting.strokes), brush=painting.brush.name)
    return Result(
        encoders, counted(facts.strokes, "stroke"), partial(draw, painting.resized(*encode.screen_size(size))), facts
    )

"""The `paint` tool."""

from functools import partial

import numpy as np

from core.media import encode
from core.media.picture import Picture
from core.media.pixels import fitted, on_white, with_area
from core.models.runtime import predictor
from core.paint import brushes
from core.paint.draw import draw, with_solved_colours
from core.paint.fitter import StrokeFitter
from core.paint.painting import Painting
from core.paint.plan import SCALES, Proposer, ground_count, plan
from core.paint.refine import refine
from core.paint.spec import PaintOptions
from core.paint.svg import write_svg
from core.system.arrays import Floats
from core.system.threads import parallel_map
from core.tool import Frames, Preview, Result

_PIXELS_PER_STROKE = 88
_REFINE_STEPS = 240
_BATCH = 32
_UNMASKED_WEIGHT = 0.04
_TIME_LAPSE_FRAMES, _TIME_LAPSE_SIDE = 36, 640


def paint(
    picture: Picture,
    options: PaintOptions,
    brush: str | Picture = "oil",
    mask: Picture | None = None,
    propose: Proposer | None = None,
) -> Frames:
    """Paint the picture. `propose` replaces the trained predictor, for comparisons."""
    chosen = brushes.built_in(brush) if isinstance(brush, str) else brushes.from_picture(brush)
    # Detail is limited by the strokes and not by the pixels, so their number sets the working size.
    size = with_area(*picture.size, max(options.strokes * _PIXELS_PER_STROKE, 200**2))
    weight = np.ones(size[::-1]) if mask is None else mask.selection(picture, size).clip(_UNMASKED_WEIGHT)
    fitter = StrokeFitter(on_white(picture.floats(size)), weight)
    final_size = fitted(*picture.size, options.size or max(picture.size))

    def sketch() -> Painting:
        strokes = fitter.strokes * [1, 1, (1 + 2 * chosen.spread) / 3, chosen.spread, 1]
        return Painting(*size, chosen, fitter.background, strokes, fitter.colours())

    def finished(painting: Painting) -> Result:
        return _result(with_solved_colours(painting, fitter.target).resized(*final_size))

    def preview(progress: float, stage: str, milestone: bool) -> Preview:
        painting = sketch()
        view = partial(draw, painting.resized(*fitted(*picture.size, 512)))
        return Preview(progress, stage, view, partial(finished, painting), milestone)

    protected = ground_count(size[1], size[0], options.strokes) if chosen.prints else 0
    share = 0.25 if options.refine else 1.0
    passes = plan(fitter, options.strokes, propose or _predict, np.random.default_rng(options.seed), protected)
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


def _result(painting: Painting) -> Result:
    size = painting.width, painting.height

    def time_lapse() -> bytes:
        small = painting.resized(*fitted(*size, min(max(size), _TIME_LAPSE_SIDE)))
        # The first strokes change the most, so they get the most frames.
        counts = np.unique(np.ceil(len(small.strokes) * np.linspace(0, 1, _TIME_LAPSE_FRAMES) ** 2.5).astype(int))
        return encode.time_lapse([draw(small.first(count)) for count in counts])

    encoders = {
        "png": lambda: encode.png(draw(painting)),
        "svg": lambda: write_svg(painting).encode(),
        "json": painting.to_json,
        "webp": time_lapse,
    }
    view = partial(draw, painting.resized(*fitted(*size, encode.SCREEN_SIDE)))
    return Result(encoders, f"{len(painting.strokes):,} strokes", view)

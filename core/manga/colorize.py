"""The `colorize` tool: a toned, grey or bare page to lines, shading and flats."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from core.manga.cast import MARKED, Cast
from core.manga.diagnostics import Diagnostics
from core.manga.hints import marks_on
from core.manga.output import layer_encoders
from core.manga.page import BLANK
from core.manga.parts import Part
from core.manga.spec import ColorizeFacts, ColorizeOptions
from core.manga.study import Sheet, Study, cast_of, part_of, study_of
from core.media import encode
from core.media.canvas import Dpi, Size
from core.media.formats.layers import Layer
from core.media.picture import Picture, resized_marks
from core.media.pixels import from_lab, lab, resized, to_bytes
from core.system.arrays import Floats, Pixels
from core.tool import Frames, Memory, Result, counted

_WARM, _COOL = (0.6, 1.0, 1.1), (1.05, 1.0, 0.85)
"""How a shadow darkens red, green and blue: on skin, and on all else. A grey one would look dirty."""


@dataclass(frozen=True)
class _Paint:
    """For each area of a sheet."""

    colours: Pixels
    tones: Floats
    """The density that is part of its colour."""


def colorize(
    picture: Picture,
    options: ColorizeOptions,
    reference: Sequence[Picture] = (),
    hints: Picture | None = None,
    memory: Memory | None = None,
) -> Frames:
    """Lift the lines, turn the tone into shading, and give each thing a colour. `memory` is its book's."""
    marks, cast = None if hints is None else hints.marks(picture, picture.size), Cast()
    if memory:
        cast = Cast(np.frombuffer(memory, np.float32).reshape(-1, cast.rows.shape[1]).copy())
    for each in () if memory else reference:
        cast.rows = np.vstack([cast.rows, (yield from cast_of(each)).rows])
    study = yield from study_of(picture)
    # Marked sheets go first, so that their colours reach the rest of a strip.
    order = sorted(enumerate(study.sheets), key=lambda each: marks is None or not marks[each[1].window].any())
    paints = {
        number: _painted(sheet, cast, options.seed, None if marks is None else marks[sheet.window])
        for number, sheet in order
    }
    if memory is not None:
        memory[:] = cast.rows.tobytes()
    yield _result(study, [paints[number] for number in sorted(paints)], picture.canvas.dpi)


def _painted(sheet: Sheet, cast: Cast, seed: int, hints: Pixels | None) -> _Paint:
    areas, things = sheet.areas, sheet.things
    colours = to_bytes(from_lab(cast.colour(things, seed)[None]))[0][things.of_area]
    tones = (things.tones * ~np.isin(things.parts, (Part.PAPER, Part.EYES)))[things.of_area]
    for mark in () if hints is None else marks_on(areas, things, resized_marks(hints, areas.labels.shape[::-1])):
        colours[mark.areas], tones[mark.areas], sizes = mark.colour, mark.tone, areas.sizes[mark.areas]
        if (part := things.parts[mark.thing]) not in (Part.PAPER, Part.BACKDROP) and mark.spreads:
            embedding = sizes @ areas.embedding[mark.areas]
            cast.add(
                MARKED, np.array([part]), sizes.sum(keepdims=True), lab(mark.colour[None, None])[0], embedding[None]
            )
    return _Paint(colours, tones)


def _layers(study: Study, paints: Sequence[_Paint], size: Size) -> tuple[Pixels, Pixels]:
    """Flats and shading."""
    flats, shading = np.empty((2, size[1], size[0], 3), np.uint8)
    levels = to_bytes((np.arange(256)[:, None, None] / 255) ** np.array([_COOL, _WARM])).swapaxes(0, 1).reshape(-1, 3)
    for sheet, paint in zip(study.sheets, paints, strict=True):
        flat, shade = (part_of(plane, sheet.window, study.grey) for plane in (flats, shading))
        own = flat.shape[1::-1]
        small = min(own, sheet.areas.labels.shape[::-1])
        labels = cv2.resize(sheet.areas.labels, small, interpolation=cv2.INTER_NEAREST_EXACT)
        flat[:] = cv2.resize(paint.colours.take(labels, 0), own, interpolation=cv2.INTER_NEAREST_EXACT)
        # A little over its thing's own tone is only the unevenness of that tone.
        light = 255 - resized(part_of(study.page.density, sheet.window, study.grey), small)
        light = cv2.multiply(
            light, (1 / (1 - (paint.tones + BLANK).clip(max=0.9))).astype(np.float32).take(labels), dtype=cv2.CV_8U
        )
        is_skin = sheet.things.parts[sheet.things.of_area] == Part.SKIN
        shade[:] = resized(levels.take(light + (256 * is_skin).astype(np.uint16).take(labels), 0), own)
    return flats, shading


def _merged(flats: Pixels, shading: Pixels, lines: Pixels) -> Pixels:
    merged = cv2.multiply(flats, shading, scale=1 / 255)
    return cv2.multiply(merged, cv2.cvtColor(~lines, cv2.COLOR_GRAY2RGB), merged, scale=1 / 255)


def _result(study: Study, paints: Sequence[_Paint], dpi: Dpi | None) -> Result[ColorizeFacts]:
    size = study.grey.shape[1], study.grey.shape[0]

    @cache
    def png() -> bytes:
        return encode.png(_merged(*_layers(study, paints, size), study.lines), dpi)

    def layered() -> tuple[list[Layer], Pixels]:
        flats, shading = _layers(study, paints, size)
        layers = [Layer.of_ink("Lines", study.lines), Layer("Shading", shading, "multiply"), Layer("Flats", flats)]
        return layers, _merged(flats, shading, study.lines)

    def view() -> Pixels:
        shown = min(size, encode.screen_size(size))
        return _merged(*_layers(study, paints, shown), resized(study.page.lines, shown))

    areas = sum(len(paint.colours) for paint in paints)
    summary = f"{size[0]:,} x {size[1]:,} px · {counted(areas, 'area')} coloured"
    pictures = Diagnostics(study.page.lines, study.page.density, study.page.code).pictures()
    return Result(
        {"png": png, **layer_encoders(layered, dpi)}, summary, view, ColorizeFacts(size=size, areas=areas), pictures
    )

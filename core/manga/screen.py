"""The `screen` tool: colour art to a black-and-white page."""

from functools import partial

import cv2
import numpy as np

from core.errors import LimnerError
from core.manga import screens
from core.manga.art import lift_lines, line_width, missing_outlines, without_lines
from core.manga.diagnostics import Diagnostics
from core.manga.halftone import Screen, halftone
from core.manga.output import grey_encoders, layer_encoders, size_in_words, view
from core.manga.palette import palette_of
from core.manga.screens import WEAVES, Weave
from core.manga.spec import ScreenFacts, ScreenOptions
from core.manga.toning import in_levels, is_toned, light_skin
from core.media import limits
from core.media.canvas import Canvas
from core.media.formats.layers import Layer
from core.media.picture import Picture
from core.media.pixels import fitted, lab, resized, to_bytes
from core.media.strips import page_side, pages_in, shrunk_to_page_area
from core.system.arrays import Pixels
from core.system.threads import parallel_map
from core.tool import Frames, Preview, Result

_PRINT_DPI = 600
_ASSUMED_DPI = 150
_B4_INCHES = 364 / 25.4
_ROWS_OF_TONE = 400
_FAMILY_PIXELS = 800_000
_BAND = 256
# The lightest tone would be stray dots on white, and the darkest stray holes in black.
_DENSITY = to_bytes(np.interp(1 - np.arange(256) / 255, [0.03, 0.06, 0.88, 0.92], [0, 0.06, 0.88, 1]))


def screen(picture: Picture, options: ScreenOptions) -> Frames:
    """Ink the lines, and tone all else by its lightness."""
    dpi = options.dpi or (_PRINT_DPI if options.lpi else None)
    canvas = _for_print(picture.canvas, dpi) if dpi else picture.canvas
    size = canvas.size
    limits.check_pixels(*size)
    yield Preview(0, "Finding the lines")
    rgb = picture.on_paper(size if picture.is_vector or size[0] < picture.size[0] else None)
    if is_toned(rgb):
        raise LimnerError(f"{picture.name}: this page is toned already; change its tone with retone")
    field, lightness = _lifted(rgb)
    outlines = missing_outlines(rgb, field)
    np.maximum(field, outlines, out=field)
    # The tone beside a new line gives up some of the ink that the line adds, so the picture is no darker for it.
    lightness = cv2.add(lightness, cv2.multiply(cv2.GaussianBlur(outlines, (0, 0), 2.5), lightness, scale=0.8 / 255))
    yield Preview(0.5, "Choosing the tones")
    pitch = dpi / (options.lpi or min(60, dpi / 5)) if dpi else max(4.2, page_side(size) / _ROWS_OF_TONE)
    if options.tones == "mixed":
        colour = without_lines(resized(rgb, shrunk_to_page_area(size, _FAMILY_PIXELS)))
        palette = palette_of(colour)
        choice, weaves = palette.families(colour), [WEAVES[number] for number in palette.weaves]
    else:
        choice, weaves = np.zeros((1, 1), np.uint8), [screens.weave_of(options.tones, options.angle)]
    exact = dpi is not None and options.tones != "mixed"
    used = [Screen(weave.kind, weave.angle, pitch if exact else _fitting(weave, pitch, bool(dpi))) for weave in weaves]
    yield Preview(0.8, "Laying the tones")
    density = cv2.LUT(lightness, _DENSITY)
    if options.skin == "white":
        density = cv2.multiply(density, ~resized(light_skin(rgb), density.shape[::-1]), scale=1 / 255)
    density = in_levels(density, options.levels) if options.levels else density
    tone = halftone(size, density, choice, used)
    smooth = cv2.GaussianBlur(field, (0, 0), 0.6) if size[0] > 1.5 * field.shape[1] else field

    def lines() -> Pixels:
        return cv2.threshold(cv2.resize(smooth, size, interpolation=cv2.INTER_CUBIC), 127, 255, cv2.THRESH_BINARY)[1]

    page = np.bitwise_and(tone, ~lines(), out=tone)

    def layered() -> tuple[list[Layer], Pixels]:
        """Made again, since a print page's layers would treble what each result holds."""
        inks = Layer.of_ink("Lines", lines()), Layer.of_ink("Tone", ~halftone(size, density, choice, used))
        return [*inks, Layer("Paper", np.full((*page.shape, 3), 255, np.uint8))], cv2.cvtColor(page, cv2.COLOR_GRAY2RGB)

    note = f"{dpi} dpi, {dpi / pitch:g} lpi" if dpi else ""
    kinds = tuple(dict.fromkeys(weave.kind for weave in weaves))
    summary = " · ".join(filter(None, [size_in_words(page), ", ".join(kinds), note]))
    codes = np.array([weave.code for weave in weaves], np.float32)
    pictures = Diagnostics(field, density, lambda: codes[choice]).pictures()
    facts = ScreenFacts(size=size, tones=kinds, pitch=pitch)
    resolution = (dpi, dpi) if dpi else canvas.dpi
    encoders = grey_encoders(page, resolution, note, ("png", "tiff", "pdf")) | layer_encoders(layered, resolution)
    yield Result(encoders, summary, partial(view, page), facts, pictures)


def _for_print(canvas: Canvas, dpi: int) -> Canvas:
    """Keeps the size on paper that the file states. Without one, it is enlarged as from 150 dpi, up to B4."""
    if (inches := canvas.inches) and not canvas.nominal:
        return canvas.at((max(1, round(inches[0] * dpi)), max(1, round(inches[1] * dpi))))
    side = max(canvas.size)
    long_inches = min(side / _ASSUMED_DPI, _B4_INCHES * pages_in(canvas.size))
    return Canvas(*fitted(*canvas.size, max(side, round(long_inches * dpi))))


def _fitting(weave: Weave, pitch: float, for_print: bool) -> float:
    pitch = screens.spaced(weave.kind, pitch)
    return pitch if for_print or weave.angle % 45 else screens.snapped(weave, pitch)


def _lifted(rgb: Pixels) -> tuple[Pixels, Pixels]:
    """`lift_lines` in bands, as bytes, so that a print-size page is never held in floats."""
    field, lightness = np.empty((2, *rgb.shape[:2]), np.uint8)
    widest = line_width(rgb)

    def lift(top: int) -> None:
        first = max(top - widest - 3, 0)
        band = lift_lines(lab(rgb[first : top + _BAND + widest + 3])[..., 0] / 100, widest)
        field[top : top + _BAND], lightness[top : top + _BAND] = (to_bytes(p[top - first :][:_BAND]) for p in band)

    parallel_map(lift, range(0, len(rgb), _BAND))
    return field, lightness

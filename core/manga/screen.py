"""The `screen` tool: colour art to a black-and-white page."""

import cv2
import numpy as np

from core.manga import screens
from core.manga.art import lift_lines, line_width, missing_outlines, without_lines
from core.manga.diagnostics import Diagnostics
from core.manga.halftone import Screen, halftone
from core.manga.output import grey_result
from core.manga.palette import palette_of
from core.manga.screens import WEAVES, Weave
from core.manga.spec import ScreenOptions
from core.media import limits
from core.media.picture import Picture
from core.media.pixels import fitted, lab, resized, to_bytes, with_area
from core.system.arrays import Pixels
from core.system.threads import parallel_map
from core.tool import Frames, Preview

_PRINT_DPI = 600
# Files say 72 or 96 dpi when they mean nothing by it.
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
    size = _print_size(picture, dpi) if dpi else picture.size
    limits.check_pixels(*size)
    yield Preview(0, "Finding the lines")
    rgb = picture.on_paper(size if picture.is_vector else None)
    field, lightness = _lifted(rgb)
    outlines = missing_outlines(rgb, field)
    np.maximum(field, outlines, out=field)
    # The tone beside a new line gives up some of the ink that the line adds, so the picture is no darker for it.
    lightness = cv2.add(lightness, cv2.multiply(cv2.GaussianBlur(outlines, (0, 0), 2.5), lightness, scale=0.8 / 255))
    yield Preview(0.5, "Choosing the tones")
    pitch = dpi / (options.lpi or min(60, dpi / 5)) if dpi else max(4.2, max(size) / _ROWS_OF_TONE)
    if options.tones == "mixed":
        colour = without_lines(resized(rgb, with_area(*size, min(size[0] * size[1], _FAMILY_PIXELS))))
        palette = palette_of(colour)
        choice, weaves = palette.families(colour), [WEAVES[number] for number in palette.weaves]
    else:
        choice, weaves = np.zeros((1, 1), np.uint8), [screens.weave_of(options.tones, options.angle)]
    exact = dpi is not None and options.tones != "mixed"
    used = [Screen(weave.kind, weave.angle, pitch if exact else _fitting(weave, pitch, bool(dpi))) for weave in weaves]
    yield Preview(0.8, "Laying the tones")
    density = cv2.LUT(lightness, _DENSITY)
    page = halftone(size, density, choice, used)
    smooth = cv2.GaussianBlur(field, (0, 0), 0.6) if size[0] > 1.5 * field.shape[1] else field
    page &= cv2.threshold(cv2.resize(smooth, size, interpolation=cv2.INTER_CUBIC), 127, 255, cv2.THRESH_BINARY_INV)[1]
    note = f"{dpi} dpi, {dpi / pitch:g} lpi" if dpi else ""
    summary = ", ".join(dict.fromkeys(weave.kind for weave in weaves)) + (f" · {note}" if note else "")
    codes = np.array([weave.code for weave in weaves], np.float32)
    diagnostics = Diagnostics(lambda: page, field, density, lambda: codes[choice])
    yield grey_result(page, summary, diagnostics, dpi or picture.dpi, note)


def _print_size(picture: Picture, dpi: int) -> tuple[int, int]:
    """Keeps the size on paper that the file states. Without one, it is enlarged as from 150 dpi, up to B4."""
    side = max(picture.size)
    stated = picture.dpi is not None and picture.dpi >= _ASSUMED_DPI
    inches = side / picture.dpi if picture.dpi and stated else min(side / _ASSUMED_DPI, _B4_INCHES)
    return fitted(*picture.size, max(side, round(inches * dpi)))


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

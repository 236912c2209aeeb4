"""The `retone` tool: flatten, resize, swap or repair a page's tone."""

from dataclasses import replace
from functools import partial

import cv2
import numpy as np

from core.errors import OptionError
from core.manga import mend, screens
from core.manga.decode import screens_of
from core.manga.diagnostics import Diagnostics
from core.manga.halftone import Screen, halftone
from core.manga.moire import without_moire
from core.manga.output import grey_encoders, is_bilevel, size_in_words, view
from core.manga.page import BLANK, Page, grey_of, read_print_page
from core.manga.spec import RetoneOptions
from core.media import limits
from core.media.picture import Picture
from core.media.pixels import fitted, resized
from core.system.arrays import Bools, Pixels
from core.tool import Facts, Frames, Preview, Result, within

_LEAST_TONED = 0.005
_LARGEST_SOFT_PAGE = 30_000_000


def retone(picture: Picture, options: RetoneOptions, mask: Picture | None = None) -> Frames:
    """Encode the page, change its map, and decode it. At its own size, what a mask leaves out stays as it is."""
    if mask is not None and options.tones is None:
        raise OptionError("tones", "a mask needs a kind of tone to lay there, or fill")
    if mask is None and options.tones == "fill":
        raise OptionError("mask", "fill needs one over what should be erased")
    size = fitted(*picture.size, max(picture.size) * options.scale)
    limits.check_pixels(*size)
    chosen = None if mask is None else mask.selection(picture, picture.size) > 0.5
    page = yield from within(0, 0.8, read_print_page(grey_of(picture, "add tone to it first")))
    yield Preview(0.8, "Laying the tones", lambda: view(255 - page.lines))
    page = without_moire(page) if options.flat else page
    changed = _with_new_density(page, chosen, options)
    if options.flat:
        canvas = cv2.multiply(255 - resized(changed.density, size), 255 - _lines(changed, size), scale=1 / 255)
    else:
        canvas = _toned(changed, size, chosen, options)
    done = "even grey" if options.flat else {None: "toned again", "fill": "filled"}.get(options.tones, "tone swapped")
    pictures = Diagnostics(page.lines, page.density, page.code).pictures()
    encoders, summary = grey_encoders(canvas, picture.canvas.dpi), f"{size_in_words(canvas)} · {done}"
    yield Result(encoders, summary, partial(view, canvas), Facts(size=size), pictures)


def _with_new_density(page: Page, chosen: Bools | None, options: RetoneOptions) -> Page:
    if options.tones == "fill" and chosen is not None:
        return mend.erased(page, chosen)
    if options.density is None:
        toned = page.density > 255 * BLANK
        under = toned if chosen is None else toned[resized(chosen.view(np.uint8), toned.shape[::-1]) > 0]
        if options.tones is not None and under.sum() <= _LEAST_TONED * under.size:
            raise OptionError("density", "there is no tone there to swap; give a density, to lay a new one")
        return page
    where = page.density > 0 if chosen is None else resized(chosen.view(np.uint8), page.density.shape[::-1]) > 0
    return replace(page, density=np.where(where, np.uint8(round(options.density * 2.55)), page.density))


def _toned(page: Page, size: tuple[int, int], chosen: Bools | None, options: RetoneOptions) -> Pixels:
    # A print file stays one bit deep. A scan's tone is as soft as its lines, and so can be finer than its pixels.
    crisp = options.scale >= 1 and is_bilevel(page.grey)
    fineness = 1 if crisp or size[0] * size[1] > _LARGEST_SOFT_PAGE else 2
    choice, used = screens_of(page, options.scale, fineness)
    if options.tones not in (None, "fill"):
        kind = str(options.tones)
        weave = screens.weave_of(kind, options.angle)
        usual = used[np.bincount(choice.ravel(), page.legible().ravel()).argmax()]
        pitch = screens.spaced(kind, usual.pitch) / screens.spaced(usual.kind, 1)
        used.append(Screen(kind, weave.angle, screens.snapped(weave, pitch)))
        choice = cv2.resize(choice, page.size, interpolation=cv2.INTER_NEAREST_EXACT)
        choice[slice(None) if chosen is None else chosen] = len(used) - 1
    lines = _lines(page, size)
    tone = resized(halftone((size[0] * fineness, size[1] * fineness), page.density, choice, used), size)
    canvas = cv2.multiply(
        tone, ~(cv2.threshold(lines, 127, 255, cv2.THRESH_BINARY)[1] if crisp else lines), scale=1 / 255
    )
    if chosen is None or size != page.size:
        return canvas
    if options.tones == "fill":
        mend.continue_rows(canvas, page, chosen, choice)
    return np.where(chosen, canvas, page.grey)


def _lines(page: Page, size: tuple[int, int]) -> Pixels:
    if size[0] <= page.size[0]:
        return resized(page.lines, size)
    return cv2.resize(cv2.GaussianBlur(page.lines, (0, 0), 0.5), size, interpolation=cv2.INTER_CUBIC)

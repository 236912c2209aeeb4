"""The `colorize` tool: a toned, grey or bare page to colour."""

from functools import cache

import cv2
import numpy as np

from core.manga import hints as hinting
from core.manga.areas import Areas, areas_of
from core.manga.diagnostics import Diagnostics
from core.manga.output import size_in_words, view
from core.manga.page import BLANK, Page, grey_of, read_page
from core.manga.paper import paper_areas
from core.manga.predict import predict_colours
from core.manga.reference import Reference, read_reference
from core.manga.scheme import OWN_COLOURS, SKIN, scheme
from core.manga.segments import segments_of
from core.manga.spec import ColorizeFacts, ColorizeOptions
from core.manga.swatches import STYLE_SIZE
from core.media import encode
from core.media.canvas import Dpi
from core.media.formats import ora
from core.media.picture import Picture, resized_marks
from core.media.pixels import from_lab, resized, to_bytes
from core.media.strips import cut, page_side, pages_in
from core.system.arrays import Floats, Pixels
from core.tool import Frames, Preview, Result, counted, within

_OVERLAP = 0.06


def colorize(
    picture: Picture, options: ColorizeOptions, reference: Picture | None = None, hints: Picture | None = None
) -> Frames:
    """Lift the lines, turn the tone into shading, and give each area a colour."""
    grey = grey_of(picture, "give a black-and-white page, or add tone to this one first")
    page = yield from within(0, 0.6, read_page(grey))
    yield Preview(0.6, "Colouring", lambda: view(255 - page.lines))
    colours = None if reference is None else read_reference(reference)
    marks = None if hints is None else hints.marks(picture, picture.size)
    colour, count, pages = np.empty((*grey.shape, 3), np.uint8), 0, pages_in(page.size)
    overlap, axis = round(_OVERLAP * page_side(page.size)), int(page.size[0] > page.size[1])
    for number, window in enumerate(cut(grey, pages, overlap)):
        part = page.cropped(window) if pages > 1 else page
        areas = areas_of(part)
        tint = _tints(areas, colours, np.random.default_rng(options.seed))
        if marks is not None:
            wanted, firmness = hinting.spread(areas, resized_marks(marks[window], areas.size))
            tint += (wanted - tint) * firmness[..., None]
        layer, count = _colour_layer(part, tint), count + int(areas.labels.max()) + 1
        if number:
            _fade_in(layer.swapaxes(0, axis)[:overlap], colour[window].swapaxes(0, axis)[:overlap])
            yield Preview(0.6 + 0.4 * number / pages, "Colouring")
        colour[window] = layer
    yield _result(page, colour, picture.canvas.dpi, count)


def _fade_in(new: Pixels, old: Pixels) -> None:
    """A strip's pages are coloured one by one, and blend where no gutter parts them."""
    share = np.linspace(0, 1, len(new), dtype=np.float32)[:, None, None]
    new[:] = (old + share * (new.astype(np.float32) - old)).round()


def _tints(areas: Areas, reference: Reference | None, rng: np.random.Generator) -> Floats:
    """A plane of changes of lightness, and CIELAB a and b."""
    odds, likely_paper = predict_colours(areas, reference.style if reference else 0.8 * rng.standard_normal(STYLE_SIZE))
    density, paper = areas.mean(areas.density)[:, 0], paper_areas(areas, likely_paper)
    blank, tints = density < BLANK, np.zeros((len(density), 3), np.float32)
    if areas.is_bare or not reference:
        wanted = ~paper if areas.is_bare else ~blank
        colours = reference.main_colours if reference else OWN_COLOURS
        whim = rng.gumbel(0, 0 if reference else 0.8, len(colours))
        tints = scheme(areas, segments_of(areas, density, paper), odds, wanted, colours, whim) * ~paper[:, None]
    if reference:
        tints[~blank, 1:] = reference.chroma(areas.votes[~blank], density[~blank])
    if areas.is_bare or reference:
        return tints[areas.labels]
    # Where tone fades out, so does its colour, and no edge shows between areas.
    ground = np.where(paper[:, None], 0, SKIN)[areas.labels]
    return ground + (tints[areas.labels] - ground) * ((areas.density - BLANK) / 0.2).clip(0, 1)[..., None]


def _colour_layer(page: Page, tint: Floats) -> Pixels:
    size = max(page.density.shape[::-1], tint.shape[1::-1])
    colour = resized(cv2.GaussianBlur(tint, (0, 0), 0.6), size)
    colour[..., 0] += 100 - resized(page.density, size) * np.float32(100 / 255)
    return resized(to_bytes(from_lab(colour)), page.size)


def _result(page: Page, colour: Pixels, dpi: Dpi | None, areas: int) -> Result[ColorizeFacts]:
    @cache
    def merged() -> Pixels:
        return cv2.multiply(colour, cv2.cvtColor(255 - page.lines, cv2.COLOR_GRAY2RGB), scale=1 / 255)

    def layered() -> bytes:
        ink = cv2.merge([np.zeros_like(page.lines)] * 3 + [page.lines])
        return ora.write({"Lines": ink, "Colour": colour}, merged(), dpi)

    encoders = {"png": lambda: encode.png(merged(), dpi), "ora": layered}
    summary = f"{size_in_words(colour)} · {counted(areas, 'area')} coloured"
    pictures = Diagnostics(page.lines, page.density, page.code).pictures()
    return Result(encoders, summary, lambda: view(merged()), ColorizeFacts(size=page.size, areas=areas), pictures)

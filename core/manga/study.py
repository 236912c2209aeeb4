"""All that is slow to work out about a page or a reference. The latest are kept, so that a new mark shows at once."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from core.errors import LimnerError
from core.flats import means
from core.manga.areas import Areas, areas_of
from core.manga.art import lift_lines, line_width
from core.manga.cast import REFERRED, Cast
from core.manga.page import Page, grey_of, is_in_colour, read_page
from core.manga.parts import Part
from core.manga.perceive import perceive
from core.manga.things import Things, things_of
from core.media.picture import Picture
from core.media.pixels import lab, resized
from core.media.strips import Window, cut, pages_in, shrunk_to_page_area, with_page_area
from core.models import dino, hub, registry
from core.system.arrays import Pixels
from core.system.recent import Recent
from core.tool import Preview, Stage, within

_READ_AREA, _AREAS_AREA, _REFERENCE_AREA = 4.2e6, 1.6e6, 0.7e6
_MOST_REFERRED = 150


@dataclass(frozen=True)
class Sheet:
    """One page, or one page's length of a strip."""

    window: Window
    areas: Areas
    things: Things


@dataclass(frozen=True)
class Study:
    """`page` may be smaller than `grey` is."""

    grey: Pixels
    page: Page
    sheets: list[Sheet]

    @cached_property
    def lines(self) -> Pixels:
        """At the picture's own size."""
        return self.page.lines_at(self.grey)


_studies, _references = Recent[Study](most=3), Recent[Cast](most=8)


def study_of(picture: Picture) -> Stage[Study]:
    """Of a black-and-white page."""
    key = _key(picture)
    if (study := _studies.get(key)) is not None:
        return study
    grey = grey_of(picture, "give a black-and-white page, or add tone to this one first")
    weights = yield from hub.fetch(dino.REPOSITORY, dino.FILE, dino.TITLE)
    page = yield from within(0, 0.4, read_page(resized(grey, shrunk_to_page_area(picture.size, _READ_AREA))))
    windows, sheets = cut(grey, pages_in(picture.size)), list[Sheet]()
    for window in windows:
        yield Preview(0.4 + 0.6 * len(sheets) / len(windows), "Finding faces, hair and clothes")
        size = shrunk_to_page_area(grey[window].shape[::-1], _AREAS_AREA)
        lines, density = (
            resized(part_of(plane, window, grey), size) / np.float32(255) for plane in (page.lines, page.density)
        )
        areas = areas_of(lines, density, perceive((1 - lines) * (1 - density), weights))
        sheets.append(Sheet(window, areas, things_of(areas)))
    return _studies.put(key, Study(grey, page, sheets))


def cast_of(reference: Picture) -> Stage[Cast]:
    """The things in a colour picture."""
    key = _key(reference)
    if (cast := _references.get(key)) is not None:
        return cast
    rgb, cast = reference.on_paper(with_page_area(reference.size, _REFERENCE_AREA)), Cast()
    if not is_in_colour(rgb):
        raise LimnerError(f"{reference.name}: this reference is black and white; give a colour picture")
    weights = yield from hub.fetch(dino.REPOSITORY, dino.FILE, dino.TITLE)
    for window in cut(rgb, pages_in(reference.size)):
        yield Preview(0, "Reading the reference")
        _add_things(cast, rgb[window], weights)
    return _references.put(key, cast)


def part_of(plane: Pixels, window: Window, whole: Pixels) -> Pixels:
    """What lies under a window of `whole`, in a plane of another size."""
    scales = np.divide(plane.shape[:2], whole.shape[:2])
    return plane[
        *(
            slice(int(span.start * k), max(round(span.stop * k), int(span.start * k) + 1))
            for span, k in zip(window, scales, strict=True)
        )
    ]


def _key(picture: Picture) -> tuple[str, bytes]:
    return registry.weights_source(), picture.digest()


def _add_things(cast: Cast, rgb: Pixels, weights: Path) -> None:
    colours = lab(rgb)
    field, lightness = lift_lines(colours[..., 0] / 100, line_width(rgb))
    lines = cv2.Canny(cv2.GaussianBlur(rgb, (0, 0), 1), 40, 110, L2gradient=True) / np.float32(255 * 3)
    areas = areas_of(np.maximum(field * (field > 0.5), lines), 1 - lightness, perceive(colours[..., 0] / 100, weights))
    parts, paints = things_of(areas), means(areas.labels, colours, np.square(1 - field))
    parts_of_areas = parts.parts[parts.of_area]
    for part in set(Part) - {Part.PAPER, Part.EYES}:
        own = np.flatnonzero((parts_of_areas == part) & (areas.sizes > 12))
        own = own[np.argsort(-areas.sizes[own])[: _MOST_REFERRED // 3]]
        cast.add(REFERRED, parts_of_areas[own], areas.sizes[own], paints[own], areas.embedding[own])

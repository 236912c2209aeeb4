"""A strip, such as a webtoon, is several pages end to end. Scales and budgets follow one page, not the longer side."""

import itertools

import cv2
import numpy as np

from core.media.canvas import Size
from core.media.pixels import fitted, with_area
from core.system.arrays import Floats, Pixels

_PAGE_ASPECT, _SHORTEST_PAGE = 1.5, 600
_LONGEST_WORKING_PAGE = 4096
_CUT_FREEDOM = 0.3
"""How far a cut may move to reach a gutter, as a share of a page."""

Window = tuple[slice, slice]


def pages_in(size: tuple[int, ...]) -> int:
    """How many pages long a picture is. Under two, it is no strip."""
    pages = max(size) / max(_PAGE_ASPECT * min(size), _SHORTEST_PAGE)
    return round(pages) if pages >= 2 else 1


def page_side(size: tuple[int, ...]) -> int:
    """The longer side of one page."""
    return max(size) // pages_in(size)


def with_page_area(size: Size, area: float) -> Size:
    """The size at which each page has about that many pixels."""
    pages = pages_in(size)
    return with_area(*size, area * pages, _LONGEST_WORKING_PAGE * pages)


def shrunk_to_page_area(size: Size, area: float) -> Size:
    """As `with_page_area`, but never larger than it is."""
    return with_page_area(size, min(area, size[0] * size[1] / pages_in(size)))


def with_page_side(size: Size, side: float) -> Size:
    """The size at which each page has that longer side."""
    return fitted(*size, side * pages_in(size))


def cut(image: Pixels | Floats, count: int, overlap: int = 0) -> list[Window]:
    """`count` windows along the picture, cut where it is calmest. Each reaches `overlap` pixels into the next."""
    tall, length = image.shape[0] >= image.shape[1], max(image.shape[:2])
    rows, cuts = image if tall else image.swapaxes(0, 1), [0]
    reach = int(_CUT_FREEDOM * length / count)
    for number in range(1, count):
        first = number * length // count - reach
        near = rows[first : first + 2 * reach + 1].astype(np.float32)
        busy = cv2.blur(near.std(1).reshape(len(near), -1).mean(1, keepdims=True), (1, 2 * overlap + 1))[:, 0]
        # Of rows that are as calm, the nearest to an even cut wins.
        cuts.append(first + int((busy + 1e-6 * np.abs(np.arange(len(near)) - reach)).argmin()) - overlap // 2)
    spans = [slice(start, min(end + overlap, length)) for start, end in itertools.pairwise([*cuts, length])]
    across = slice(0, min(image.shape[:2]))
    return [(span, across) if tall else (across, span) for span in spans]
